"""`host.kthvalue`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._core.native import go
from .._tensor import TopKResult
from ._job import INT64, Layout, Results, rooms
from ._options import NaNOrder, nan_number
from ._selections import batched_cut, cut_arguments, cut_axis
from ._torch import is_followed, operator

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from torch import Tensor


def kthvalue(
    x: ArrayLike,
    k: int,
    dim: int | None = -1,
    largest: bool = False,
    *,
    magnitude: bool = False,
    nan: NaNOrder | None = None,
) -> TopKResult[Any]:
    """Return the last value and index that `topk` would, without that axis.

    So k counts from 1, and by default from the smallest. A tensor's values carry gradients.

    dim: the axis, or None to take the whole array as one row, in row-major order.
    magnitude: ranks by absolute value. The result keeps its sign.
    largest, nan: as in `topk`.
    """
    arguments = cut_arguments(x, k, dim, largest, magnitude, nan)
    values, indices = _cut(x, *arguments)
    return TopKResult(_picked(x, arguments[1], indices) if is_followed(x) else values, indices)


def _picked(x: Any, dim: int | None, indices: Tensor) -> Tensor:
    from ._torch.gradients import picked

    if dim is None or not x.ndim:
        x, dim = x.reshape(-1), 0
    return picked(x, dim, indices.unsqueeze(dim)).squeeze(dim)


def _results(x: Layout, k: int, dim: int | None, *_: Any) -> Results:
    axis, is_whole = cut_axis(x.shape, dim)
    shape = () if is_whole else (*x.shape[:axis], *x.shape[axis + 1 :])
    return [(shape, x.element), (shape, INT64)]


@operator(
    "kthvalue(Tensor x, SymInt k, int? dim, bool largest, bool magnitude, str nan) "
    "-> (Tensor, Tensor)",
    _results,
    rows=("x",),
    batch=batched_cut,
)
def _cut(x: Any, k: int, dim: int | None, largest: bool, magnitude: bool, nan: str) -> Any:
    options = *cut_axis(x.shape, dim), largest, magnitude, nan_number(nan)
    return go.KthValue(x, k, *options, rooms(_results, x, k, dim))
