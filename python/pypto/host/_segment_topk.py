"""`host.segment_topk`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._core import arguments, arrays
from .._core.dynamo import opaque
from .._core.errors import ParameterError
from .._core.native import go
from .._tensor import TopKResult
from ._job import INT64, NAN_ORDERS, NaNOrder, empty, integers, nan_order, read
from ._torch import is_followed

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@opaque
def segment_topk(
    values: Any,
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
    k, largest = arguments.integer("k", k), arguments.boolean("largest", largest)
    order = NAN_ORDERS[nan_order(nan, values)]
    data, element, whole = read("values", values)
    ends = integers("offsets", offsets)
    if ends.ndim != 1:
        raise ParameterError(f"offsets has the shape {list(ends.shape)}; pass a vector")
    shape = max(len(ends) - 1, 0), max(k, 0)
    arrays.check_size(shape, np.dtype(np.int64))
    as_torch = arrays.is_torch(values)
    best, indices = empty(as_torch, shape, element), empty(as_torch, shape, INT64)
    go.SegmentTopK(data, ends, best, indices, k, largest, order)
    if is_followed(values) and whole[0]:
        from ._torch.gradients import picked

        best = picked(values, 0, indices.flatten(), largest).view(shape)
    return TopKResult(best, indices)
