"""The operator `pypto::topk_indices`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..._core.native import go
from .._job import Layout, Results, rooms
from .._options import axis_of, nan_number
from .._torch import operator
from .options import INDEX_TYPES, results, row_limits, with_length


def _results(x: Layout, lengths: Any, k: int, dim: int, *rest: Any) -> Results:
    index = INDEX_TYPES["int32" if rest[-1] else "int64"]
    return [(with_length(x.shape, axis_of(x.shape, dim), k), index)]


def _batch(run: Callable[..., Any], x: Any, lengths: Any, k: int, dim: int, *rest: Any) -> Any:
    axis = axis_of(x.shape[1:], dim)
    if x.ndim == 1:  # A batch of scalars, each its own result even for k = 0.
        return run(x[:, None], lengths, k or 1, 1, *rest)[:, 0]
    return run(x, lengths, k, axis + 1, *rest)


@operator(
    "topk_indices(Tensor x, Tensor? lengths, SymInt k, int dim, bool largest, bool sorted, "
    "str nan, bool out_int32) -> Tensor",
    _results,
    rows=("x", "lengths"),
    batch=_batch,
)
def topk_indices(x: Any, lengths: Any, k: int, dim: int, *rest: Any) -> Any:
    """Return the indices of a selection from a tensor."""
    largest, ordered, nan, out_int32 = rest
    both = rooms(results, x, k, dim, INDEX_TYPES["int32" if out_int32 else "int64"])
    limits = None if lengths is None else row_limits(lengths, x.shape, dim)
    return go.HostTopK(x, limits, k, dim, largest, ordered, nan_number(nan), both)[1]
