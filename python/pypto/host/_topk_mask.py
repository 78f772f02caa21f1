"""`host.topk_mask`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._core.enums import DataType
from .._core.native import go
from ._job import Layout, Results, rooms
from ._options import NaNOrder, nan_number
from ._selections import batched_cut, cut_arguments, cut_axis
from ._torch import operator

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


def _results(x: Layout, *_: Any) -> Results:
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
    options = *cut_axis(x.shape, dim), largest, magnitude, nan_number(nan)
    return go.TopKMask(x, k, *options, rooms(_results, x))[0]
