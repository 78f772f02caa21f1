"""`host.group_topk`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from .._core.arguments import boolean
from .._core.arrays import Array
from .._core.errors import DTypeError, ParameterError
from .._core.native import go
from .._tensor import TopKResult
from ._job import INT64, Layout, Results, as_array, rooms
from ._options import NaNOrder, nan_number, nan_order
from ._options import count as size
from ._selections import ragged_result
from ._torch import operator

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_HOW_TO_CODE = (
    "pass an integer code for each value, and -1 for no group, as from pandas.factorize, "
    "or polars' rank('dense').fill_null(0).cast(int) - 1"
)


def group_topk(
    values: ArrayLike,
    groups: ArrayLike,
    k: int,
    largest: bool = True,
    *,
    count: int | None = None,
    nan: NaNOrder | None = None,
) -> TopKResult[Any]:
    """Return the best k of each group of a vector's values, which may lie in any order.

    Both results have a row for each group. The indices are positions in `values`. A small group is
    filled up with the index -1 and the dtype's worst value. `largest` and `nan` are as in `topk`,
    and so are a tensor's gradients.

    groups: an integer code from 0 for each value, or -1 for one that belongs to no group.
    count: the number of groups, by default one more than the highest code.
    """
    largest, count = boolean("largest", largest), None if count is None else size("count", count)
    best, indices = _select(values, groups, size("k", k), largest, count, nan_order(nan, values))
    return ragged_result(values, best, indices, largest)


def _results(values: Layout, groups: object, k: int, largest: bool, count: Any, *_: Any) -> Results:
    if count is None:  # Only for a tensor without data.
        try:
            count = sys.modules["torch"].library.get_ctx().new_dynamic_size()
        except RuntimeError as error:
            raise ParameterError(
                "a meta or fake tensor has no codes to count the groups by; pass count"
            ) from error
    return [((count, k), values.element), ((count, k), INT64)]


@operator(
    "group_topk(Tensor values, Tensor groups, SymInt k, bool largest, SymInt? count, str nan) "
    "-> (Tensor, Tensor)",
    _results,
)
def _select(values: Any, groups: Any, k: int, largest: bool, count: int | None, nan: str) -> Any:
    codes = _codes(groups)
    if count is None:
        count = max(int(codes.max()) + 1, 0) if codes.size else 0
        if count >= 2**63:
            raise ParameterError(f"groups holds {count - 1}; {_HOW_TO_CODE}")
        go.CheckInferredCount(codes, count, k)
    both = rooms(_results, values, None, k, largest, count)
    return go.GroupTopK(values, codes, count, k, largest, nan_number(nan), both)


def _codes(groups: object) -> Array:
    try:
        codes = as_array("groups", groups)
    except DTypeError as error:  # Labels, most likely.
        raise DTypeError(f"{str(error).partition(';')[0]}; {_HOW_TO_CODE}") from None
    if codes.dtype.kind not in "iu" and codes.size:  # An empty list is read as floats.
        raise DTypeError(f"groups has the dtype {codes.dtype}; {_HOW_TO_CODE}")
    return codes if codes.size else np.empty(codes.shape, np.int64)
