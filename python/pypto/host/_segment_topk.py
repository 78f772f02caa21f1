"""`host.segment_topk`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._core.arguments import boolean
from .._core.arrays import NUMPY_DTYPES, is_torch
from .._core.errors import DTypeError
from .._core.native import go
from .._tensor import TopKResult
from ._job import INT64, NaNOrder, Shape, count, data_type, empty, integers, nan_order, read
from ._options import demand, nan_number
from ._selections import ragged_result, ragged_shape
from ._torch import Results, operator

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from torch import Tensor


def segment_topk(
    values: ArrayLike,
    offsets: ArrayLike,
    k: int,
    largest: bool = True,
    *,
    nan: NaNOrder | None = None,
) -> TopKResult[Any]:
    """Return the best k of each segment `values[offsets[s]:offsets[s + 1]]` of a vector.

    Both results have a row for each segment. The indices are positions in `values`. A short
    segment is filled up with the index -1 and the dtype's worst value. `largest` and `nan` are as
    in `topk`, and so are a tensor's gradients.
    """
    largest = boolean("largest", largest)
    best, indices = _select(values, offsets, count("k", k), largest, nan_order(nan, values))
    return ragged_result(values, best, indices, largest)


def _shape(values: Shape, offsets: Shape, k: int) -> Shape:
    demand(len(offsets) == 1, lambda: f"offsets has the shape {list(offsets)}; pass a vector")
    demand(
        offsets[0] > 0,
        lambda: "offsets is empty; give one more than there are segments, such as [0] for none",
    )
    return ragged_shape(values, offsets[0] - 1, k)


def _results(values: Tensor, offsets: Tensor, k: int, *_: Any) -> Results:
    element, dtype = data_type(values), NUMPY_DTYPES[data_type(offsets)]
    if dtype.kind not in "iu" and offsets.numel():
        raise DTypeError(f"offsets has the dtype {dtype}; use integers")
    shape = _shape(values.shape, offsets.shape, k)
    return [(shape, element), (shape, INT64)]


@operator(
    "segment_topk(Tensor values, Tensor offsets, SymInt k, bool largest, str nan) "
    "-> (Tensor, Tensor)",
    _results,
)
def _select(values: Any, offsets: Any, k: int, largest: bool, nan: str) -> tuple[Any, Any]:
    (data, element, whole), ends = read("values", values), integers("offsets", offsets)
    shape, as_torch = _shape(whole, ends.shape, k), is_torch(values)
    best, indices = empty(as_torch, shape, element), empty(as_torch, shape, INT64)
    go.SegmentTopK(data, ends, best, indices, k, largest, nan_number(nan))
    return best, indices
