"""The maximum of each repeat, and the register that holds the maximum of them all."""

import threading
from typing import Any, Literal

import numpy as np

from .._core import arguments, settings
from .._core.arrays import Array, vector
from .._core.dynamo import opaque
from .._core.errors import ParameterError
from .._core.native import go
from ._operands import run, run_into, source

_CONTIGUOUS = {"dst_repeat_stride": 1, "src_block_stride": 1, "src_repeat_stride": 8}


class _Register(threading.local):
    maximum: tuple[np.floating[Any], int] | None = None


_register = _Register()


@opaque
def repeat_reduce_max(
    src: Array,
    layout: Literal["value_index", "index_value", "only_value", "only_index"],
    *,
    count: int | None = None,
    repeat: int | None = None,
    dst_repeat_stride: int = 1,
    src_block_stride: int = 1,
    src_repeat_stride: int = 8,
    dst: Array | None = None,
) -> Array:
    """Write the maximum of each 256 bytes, its first index among them, or both, to a flat `dst`.

    Give `count` for the first elements, or `repeat` with the strides. Those of the source count
    blocks of 32 bytes, and that of `dst` counts results. The first NaN wins.
    "only_index" writes uint32s, whose bits a `dst` of the source's dtype takes too.
    """
    values = source("src", src)
    extent = _extent(count, repeat, (dst_repeat_stride, src_block_stride, src_repeat_stride))
    report = np.zeros(3, np.int64)
    operands = (values, ascii(arguments.text("layout", layout))[1:-1], vector(extent), report)
    if dst is None:
        dtype = np.uint32 if layout == "only_index" else values.dtype
        dst = run(go.AscendcReduce, dtype, *operands)
    else:
        run_into(go.AscendcReduce, dst, src, *operands)
    written, bits, index = report.tolist()
    value = np.array([bits], f"u{values.itemsize}").view(values.dtype)[0]
    _register.maximum = (value, index) if written else None
    return dst


def _extent(count: object, repeat: object, strides: tuple[object, ...]) -> list[int]:
    """Return the count alone, or the repeat and the strides."""
    steps = dict(zip(_CONTIGUOUS, map(arguments.integer, _CONTIGUOUS, strides), strict=True))
    if (count is None) == (repeat is None):
        given = "neither" if count is None else "both"
        raise ParameterError(f"give either count or repeat; the call has {given}")
    if repeat is not None:
        return [arguments.integer("repeat", repeat), *steps.values()]
    for name, step in steps.items():
        if step != _CONTIGUOUS[name]:
            raise ParameterError(f"{name}={step} has no meaning with count; use repeat instead")
    return [arguments.integer("count", count)]


@opaque
def get_reduce_max_cnt() -> tuple[np.floating[Any], int]:
    """Return the maximum of this thread's last `repeat_reduce_max`, and its first index.

    The index counts across the repeats, as if their elements lay back to back.
    """
    go.AscendcCheckReduceTarget(settings.current().target)
    if _register.maximum is None:
        raise ParameterError(
            "this thread has no maximum to report; "
            "call repeat_reduce_max first, with a count or repeat above 0"
        )
    return _register.maximum
