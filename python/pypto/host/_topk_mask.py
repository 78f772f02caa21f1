"""`host.topk_mask`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._core.arrays import is_torch
from .._core.enums import DataType
from .._core.native import go
from ._job import NaNOrder, data_type, empty, read
from ._options import nan_number
from ._selections import batched_cut, cut_arguments, cut_axis
from ._torch import Results, operator

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from torch import Tensor


def topk_mask(
    x: ArrayLike,
    k: int,
    dim: int | None = -1,
    largest: bool = True,
    *,
    magnitude: bool = False,
    nan: NaNOrder | None = None,
) -> Any:
    """Return bools shaped as `x`, true at exactly the k places of each row that `topk` returns.

    dim: the axis, or None to take the whole array as one row, in row-major order.
    magnitude: ranks by absolute value.
    largest, nan: as in `topk`.
    """
    return _mask(x, *cut_arguments(x, k, dim, largest, magnitude, nan))


def _results(x: Tensor, k: int, dim: int | None, *_: Any) -> Results:
    data_type(x)
    cut_axis(x.shape, k, dim, 0)
    return [(x.shape, DataType.DT_BOOL)]


def _batch(run: Callable[..., Any], x: Tensor, *arguments: Any) -> Any:
    return batched_cut(run, x, *arguments).view(x.shape)


@operator(
    "topk_mask(Tensor x, SymInt k, int? dim, bool largest, bool magnitude, str nan) -> Tensor",
    _results,
    rows=("x",),
    batch=_batch,
)
def _mask(x: Any, k: int, dim: int | None, largest: bool, magnitude: bool, nan: str) -> Any:
    data, _, shape = read("x", x)
    axis, mask = cut_axis(shape, k, dim, 0), empty(is_torch(x), shape, DataType.DT_BOOL)
    go.TopKMask(data, mask, k, axis or 0, axis is None, largest, magnitude, nan_number(nan))
    return mask
