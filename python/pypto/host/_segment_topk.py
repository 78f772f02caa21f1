"""`host.segment_topk`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._core.arguments import boolean
from .._core.native import go
from .._tensor import TopKResult
from ._job import INT64, Layout, Results, integers, rooms, vector
from ._options import NaNOrder, count, nan_number, nan_order
from ._selections import ragged_result
from ._torch import operator

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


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


def _results(values: Layout, offsets: Layout, k: int, *_: Any) -> Results:
    shape = offsets.shape[0] - 1, k
    return [(shape, values.element), (shape, INT64)]


@operator(
    "segment_topk(Tensor values, Tensor offsets, SymInt k, bool largest, str nan) "
    "-> (Tensor, Tensor)",
    _results,
)
def _select(values: Any, offsets: Any, k: int, largest: bool, nan: str) -> Any:
    ends = vector("offsets", integers("offsets", offsets))
    both = rooms(_results, values, Layout(ends.shape, INT64), k)
    return go.SegmentTopK(values, ends, k, largest, nan_number(nan), both)
