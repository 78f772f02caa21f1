"""`host.segment_topk`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._core import arguments, arrays
from .._core.bridge import call
from .._core.dynamo import opaque
from .._core.errors import ParameterError
from .._tensor import TopKResult
from ._jobs import INT64, integers, outputs, tensors
from ._operands import as_array
from ._options import NAN_ORDERS, NaNOrder

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@opaque
def segment_topk(
    values: ArrayLike,
    offsets: ArrayLike,
    k: int,
    largest: bool = True,
    *,
    nan: NaNOrder = "largest",
) -> TopKResult[Any]:
    """Return the best k of each segment `values[offsets[s]:offsets[s + 1]]` of a vector.

    Both results have a row for each segment. The indices are positions in `values`. A short
    segment is filled up with the index -1 and the dtype's worst value. `largest` and `nan` are as
    in `topk`, and so are a tensor's gradients.
    """
    k, largest = arguments.integer("k", k), arguments.boolean("largest", largest)
    order = NAN_ORDERS[arguments.one_of("nan", nan, NAN_ORDERS)]
    data, element = arrays.readable(as_array("values", values))
    ends = integers("offsets", offsets)
    if ends.ndim != 1:
        raise ParameterError(f"offsets has the shape {list(ends.shape)}; pass a vector")
    shape = max(len(ends) - 1, 0), max(k, 0)
    arrays.check_size(shape, np.dtype(np.int64))
    as_torch = arrays.is_torch(values)
    (best, indices), *places = outputs(as_torch, shape, element, INT64)
    call("SegmentTopK", data, element, ends, k, largest, order, *places, as_torch)
    if as_torch and data.size:
        best = tensors().differentiable(best, values, indices)
    return TopKResult(best, indices)
