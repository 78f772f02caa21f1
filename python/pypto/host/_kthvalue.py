"""`host.kthvalue`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._core.arrays import is_torch
from .._core.native import go
from .._tensor import TopKResult
from ._job import INT64, NaNOrder, Shape, data_type, empty, read
from ._options import nan_number
from ._selections import batched_cut, cut_arguments, cut_axis
from ._torch import Results, is_followed, operator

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


def _without(shape: Shape, axis: int | None) -> Shape:
    return () if axis is None else (*shape[:axis], *shape[axis + 1 :])


def _results(x: Tensor, k: int, dim: int | None, *_: Any) -> Results:
    element, shape = data_type(x), _without(x.shape, cut_axis(x.shape, k, dim, 1))
    return [(shape, element), (shape, INT64)]


@operator(
    "kthvalue(Tensor x, SymInt k, int? dim, bool largest, bool magnitude, str nan) "
    "-> (Tensor, Tensor)",
    _results,
    rows=("x",),
    batch=batched_cut,
)
def _cut(
    x: Any, k: int, dim: int | None, largest: bool, magnitude: bool, nan: str
) -> tuple[Any, Any]:
    data, element, whole = read("x", x)
    axis, as_torch = cut_axis(whole, k, dim, 1), is_torch(x)
    shape, order = _without(whole, axis), nan_number(nan)
    values, indices = empty(as_torch, shape, element), empty(as_torch, shape, INT64)
    go.KthValue(data, values, indices, k, axis or 0, axis is None, largest, magnitude, order)
    return values, indices
