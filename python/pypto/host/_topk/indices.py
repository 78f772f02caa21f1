"""The operator `pypto::topk_indices`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..._core.arrays import NUMPY_DTYPES
from ..._core.native import go
from .._job import as_array, data_type, empty, read
from .._options import (
    INDEX_TYPES,
    Options,
    check_lengths_layout,
    nan_number,
    result_layout,
    row_limits,
)
from .._torch import Results, operator


def _options(k: int, dim: int, largest: bool, sorted: bool, nan: str, out_int32: bool) -> Options:
    index_type = INDEX_TYPES["int32" if out_int32 else "int64"]
    return Options(k, dim, largest, sorted, nan_number(nan), index_type)


def _results(x: Any, lengths: Any, *arguments: Any) -> Results:
    options = _options(*arguments).checked(x.shape, NUMPY_DTYPES[data_type(x)])
    if lengths is not None:
        check_lengths_layout(NUMPY_DTYPES[data_type(lengths)], lengths.shape, x.shape, options.dim)
    return [(options.with_length(x.shape, options.k) if x.ndim else (), options.index_type)]


def _batch(run: Callable[..., Any], x: Any, lengths: Any, k: int, dim: int, *rest: Any) -> Any:
    axis = _options(k, dim, *rest).checked(x.shape[1:], NUMPY_DTYPES[data_type(x)]).dim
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
    shape = result_layout(whole, NUMPY_DTYPES[element], *options[:2], options.index_type)[0]
    values, indices = empty(False, shape, element), empty(True, shape, options.index_type)
    if lengths is not None:
        lengths = row_limits(as_array("lengths", lengths), whole, options.dim)
    go.HostTopK(data, lengths, values, indices, *options[:5])
    return indices
