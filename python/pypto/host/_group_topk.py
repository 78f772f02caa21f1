"""`host.group_topk`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._core.arguments import boolean
from .._core.arrays import NUMPY_DTYPES, Array, is_torch
from .._core.errors import DTypeError, ParameterError
from .._core.native import go
from .._tensor import TopKResult
from ._job import INT64, NaNOrder, Shape, as_array, data_type, empty, nan_order, read
from ._job import count as size
from ._options import demand, nan_number
from ._selections import ragged_result, ragged_shape
from ._torch import Results, operator

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from torch import Tensor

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


def _check_codes(dtype: np.dtype[Any], shape: Shape) -> None:
    if dtype.kind not in "iu" and 0 not in shape:  # An empty list is read as floats.
        raise DTypeError(f"groups has the dtype {dtype}; {_HOW_TO_CODE}")


def _shape(values: Shape, groups: Shape, count: int, k: int) -> Shape:
    demand(count >= 0, lambda: f"count={count} is negative; use 0 or more")
    shape = ragged_shape(values, count, k)
    demand(
        len(groups) == 1 and groups[0] == values[0],
        lambda: f"groups has the shape {list(groups)}; pass a code for each of {values[0]} values",
    )
    return shape


def _results(
    values: Tensor, groups: Tensor, k: int, _: bool, count: int | None, nan: str
) -> Results:
    import torch

    _check_codes(NUMPY_DTYPES[data_type(groups)], groups.shape)
    if count is None and type(values) is torch.Tensor:
        raise ParameterError("a meta tensor has no codes to count the groups by; pass count")
    rows: Any = torch.library.get_ctx().new_dynamic_size() if count is None else count
    shape = _shape(values.shape, groups.shape, rows, k)
    return [(shape, data_type(values)), (shape, INT64)]


@operator(
    "group_topk(Tensor values, Tensor groups, SymInt k, bool largest, SymInt? count, str nan) "
    "-> (Tensor, Tensor)",
    _results,
)
def _select(
    values: Any, groups: Any, k: int, largest: bool, count: int | None, nan: str
) -> tuple[Any, Any]:
    (data, element, whole), codes = read("values", values), _codes(groups)
    if count is None:
        count = max(int(codes.max()) + 1, 0) if codes.size else 0
        if count >= 2**63:
            raise ParameterError(f"groups holds {count - 1}; {_HOW_TO_CODE}")
        go.CheckInferredCount(codes, count, k)
    shape, as_torch = _shape(whole, codes.shape, count, k), is_torch(values)
    best, indices = empty(as_torch, shape, element), empty(as_torch, shape, INT64)
    go.GroupTopK(data, codes, best, indices, count, k, largest, nan_number(nan))
    return best, indices


def _codes(groups: object) -> Array:
    try:
        codes = as_array("groups", groups)
    except DTypeError as error:  # Labels, most likely.
        raise DTypeError(f"{str(error).partition(';')[0]}; {_HOW_TO_CODE}") from None
    _check_codes(codes.dtype, codes.shape)
    return codes if codes.size else np.empty(codes.shape, np.int64)
