"""The high-level TopK."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from .._core import arguments, arrays, settings
from .._core.arrays import Array
from .._core.dynamo import opaque
from .._core.enums import DataType, Named, TopKAlgo
from .._core.native import go
from ._operands import instance, source


class TopKMode(Named):
    """Rows of up to 4096 with padded outputs, or rows of 32 with outputs of exactly k."""

    TOPK_NORMAL = 0
    TOPK_NSMALL = 1


class TopKOrder(Named):
    """The direction. Unless it is UNSET it overrides `is_largest`."""

    UNSET = 0
    LARGEST = 1
    SMALLEST = 2


@dataclass(frozen=True)
class TopKInfo:
    """The source's shape: `outter` rows of `n`, each padded to `inner`, the next multiple of 32."""

    outter: int
    inner: int
    n: int


@dataclass(frozen=True)
class TopKConfig:
    """The algorithm, the direction and whether to sort. Any but the default needs DAV_3510."""

    algo: TopKAlgo = TopKAlgo.MERGE_SORT
    order: TopKOrder = TopKOrder.UNSET
    sorted: bool = True


_DEFAULT_CONFIG = TopKConfig()


@opaque
def topk(
    src: Array,
    k: int,
    info: TopKInfo,
    *,
    is_largest: bool = True,
    mode: TopKMode = TopKMode.TOPK_NORMAL,
    src_index: Array | None = None,
    finish: Array | Sequence[bool] | None = None,
    config: TopKConfig = _DEFAULT_CONFIG,
) -> tuple[Array, Array]:
    """Return the best k values of each row and their int32 indices, in the device's layout.

    `TOPK_NORMAL` pads each output row to 32 bytes, with zeros. `src_index` supplies the indices to
    report. A row whose `finish` is true reports the index `n` throughout.
    """
    instance("info", info, TopKInfo)
    instance("config", config, TopKConfig)
    data = source("src", src)
    flags = np.asarray(finish) if isinstance(finish, list | tuple) else finish
    widths = np.zeros(2, np.int64)
    request = (
        settings.current().target,
        data,
        None if src_index is None else source("src_index", src_index),
        None if flags is None else source("finish", flags),
        arguments.integer("k", k),
        outter := arguments.integer("outter", info.outter),
        arguments.integer("inner", info.inner),
        arguments.integer("n", info.n),
        arguments.boolean("is_largest", is_largest),
        arguments.member("mode", mode, TopKMode),
        arguments.member("algo", config.algo, TopKAlgo),
        arguments.member("order", config.order, TopKOrder),
        arguments.boolean("sorted", config.sorted),
        widths,
    )
    go.AscendcTopK(*request, None, None)
    values = np.empty((outter, widths[0]), data.dtype)
    indices = np.empty((outter, widths[1]), np.int32)
    go.AscendcTopK(*request, values, indices)
    return values, indices


@opaque
def topk_tmp_size(
    inner: int,
    outter: int,
    dtype: DataType | DTypeLike,
    *,
    mode: TopKMode = TopKMode.TOPK_NORMAL,
    is_init_index: bool = False,
    is_largest: bool = True,
) -> int:
    """Return the temporary bytes that the device's TopK needs under MERGE_SORT.

    `is_init_index` says that the call supplies `src_index`.
    """
    size: int = go.AscendcTmpSize(
        settings.current().target,
        arguments.integer("inner", inner),
        arguments.integer("outter", outter),
        dtype if isinstance(dtype, DataType) else arrays.data_type_of(np.dtype(dtype)),
        arguments.member("mode", mode, TopKMode),
        arguments.boolean("is_init_index", is_init_index),
        arguments.boolean("is_largest", is_largest),
    )
    return size
