"""The operator `pypto::topk_indices`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..._core.arguments import one_of
from ..._core.arrays import NUMPY_DTYPES
from ..._core.enums import DataType
from ..._core.native import go
from ..._core.torch_private import private
from .._job import NAN_ORDERS, as_array, data_type, empty, read
from .._options import INDEX_TYPES, Options, check_lengths_layout, result_layout, row_limits
from .._torch import Results, operator


def _options(k: int, dim: int, largest: bool, sorted: bool, nan: str, out_int32: bool) -> Options:
    index_type = INDEX_TYPES["int32" if out_int32 else "int64"]
    return Options(k, dim, largest, sorted, NAN_ORDERS[one_of("nan", nan, NAN_ORDERS)], index_type)


def checked_axis(shape: Sequence[int], element: DataType, k: int, dim: int) -> int:
    """Check k and dim without fixing a symbolic size to its present value, unless to refuse."""
    sizes = [*shape] or [1]
    if all(type(n) is int for n in (k, *sizes)) or not -len(sizes) <= dim < len(sizes):
        options = _options(k, dim, True, True, "largest", False)
        return options.checked([int(size) for size in sizes], NUMPY_DTYPES[element]).dim
    for holds in (k >= 0, k <= sizes[dim]):
        private.check(holds, lambda: f"k={k} is out of range; use 0 to the length of axis {dim}")
    return dim % len(sizes)


def _results(x: Any, lengths: Any, k: int, dim: int, *rest: Any) -> Results:
    options = _options(k, checked_axis(x.shape, data_type(x), k, dim), *rest)
    if all(type(n) is int for n in (k, *x.shape)):
        options.checked(x.shape, NUMPY_DTYPES[data_type(x)])  # The indices may be too narrow.
    if lengths is not None:
        check_lengths_layout(NUMPY_DTYPES[data_type(lengths)], lengths.shape, x.shape, options.dim)
    return [(options.with_length(x.shape, k) if x.ndim else (), options.index_type)]


def _batch(run: Callable[..., Any], x: Any, lengths: Any, k: int, dim: int, *rest: Any) -> Any:
    axis = checked_axis(x.shape[1:], data_type(x), k, dim)
    if x.ndim == 1:  # A batch of scalars.
        return run(x[:, None], lengths, 1, 1, *rest)[:, 0]
    return run(x, lengths, k, axis + 1, *rest)


@operator(
    "topk_indices(Tensor x, Tensor? lengths, SymInt k, int dim, bool largest, bool sorted, "
    "str nan, bool out_int32) -> Tensor",
    _results,
    rows=("x", "lengths"),
    batch=_batch,
)
def topk_indices(x: Any, lengths: Any, *arguments: Any) -> Any:
    """Return the indices of a selection from a tensor."""
    options, (data, element, whole) = _options(*arguments), read("x", x)
    shape = result_layout(whole, NUMPY_DTYPES[element], options)[0]
    values, indices = empty(False, shape, element), empty(True, shape, options.index_type)
    if lengths is not None:
        lengths = row_limits(as_array("lengths", lengths), whole, options.dim)
    go.HostTopK(data, lengths, values, indices, *options[:5])
    return indices
