"""`host.search`: its signature, its torch operator, and the choice between those and Dask."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._core import arguments
from ..._core.arrays import NUMPY_DTYPES
from ..._core.dynamo import opaque
from ..._core.enums import DataType
from ..._core.native import go
from ..._tensor import TopKResult
from .._exclusions import Exclusions, read_exclusions
from .._job import INT64, count, data_type, known
from .._options import demand
from .._torch import Results, is_tensor, operator
from .call import Items, Metric, checked_flags, find, query_shape, read_bias, read_vectors
from .index import Index

__all__ = ["Index", "search"]


def search(
    queries: Any,
    items: Any,
    k: int,
    metric: Metric = "dot",
    *,
    bias: Any = None,
    allowed: Any = None,
    exclude: Any = None,
) -> TopKResult[Any]:
    """Return the exact best k of the (n, d) items for each of the (..., d) queries.

    Both results are (..., k), best first, of the queries' kind, and carry no gradient. The lower
    id wins a tie. Where fewer than k items remain, spare slots hold -1 and the worst score. With a
    Dask array of items they are lazy. For queries that come a few at a time, use an `Index`.

    metric: "dot" and "cosine" are best when largest. "sqeuclidean", "euclidean" and "hamming",
        which compares packed bits, are best when smallest.
    bias: a number for each item, which "dot" adds to its score.
    allowed: a bool for each item. The others are never returned, nor checked.
    exclude: items that one query must not get: a tuple (rows, ids) of integer vectors, or a SciPy
        sparse matrix of queries by items.
    """
    k, metric_name = count("k", k), arguments.text("metric", metric)
    if isinstance(items, getattr(sys.modules.get("dask.array"), "Array", ())):
        from .chunks import search_lazily

        return search_lazily(queries, items, k, metric_name, bias, allowed, exclude)
    return TopKResult(*_search(queries, items, k, metric_name, bias, allowed, *_pairs(exclude)))


def _pairs(exclude: Any) -> tuple[Any, Any, list[int]]:
    """Return `exclude` as the operator takes it: rows, ids and a matrix's shape."""
    if exclude is None:
        return None, None, []
    if isinstance(exclude, tuple) and len(exclude) == 2 and all(map(is_tensor, exclude)):
        return exclude[0], exclude[1], []
    rows, ids, shape = opaque(read_exclusions)(exclude)
    return rows, ids, [*(shape or ())]


def _results(
    queries: Any, items: Any, k: int, metric: str, bias: Any, allowed: Any, rows: Any, *rest: Any
) -> Results:
    """Have Go check stand-ins without data. A size that is symbolic is checked when it runs."""
    (ids, shape), batch = rest, query_shape(queries.shape)[0]
    n, d = (_known(items, axis, 1) for axis in (0, -1))
    if not isinstance(queries.shape[-1], int) or not all(isinstance(s, int) for s in items.shape):
        queries = queries.new_empty((1, d))
        bias, allowed = (t if t is None or t.ndim != 1 else t.new_empty(n) for t in (bias, allowed))
    if not isinstance(k, int):
        demand(k >= 0, lambda: f"k={k} is negative; use 0 or more")
    if rows is not None:
        length = _known(rows, 0, _known(ids, 0, 1))
        excluded = read_exclusions((_stand_in(rows, length), _stand_in(ids, length)))
        if shape and all(isinstance(size, int) for size in (*batch, *items.shape)):
            excluded._replace(shape=tuple(shape)).starts(math.prod(batch), n)
    operands = _stand_in(queries.new_empty((1, queries.shape[-1])), d), _stand_in(items, 1)
    filters = read_bias(_stand_in(bias, n)), checked_flags(_stand_in(allowed, n))
    score_type = DataType(go.SearchType(*operands, *filters, metric, known(k, 0)))
    return [((*batch, k), score_type), ((*batch, k), INT64)]


def _known(tensor: Any, axis: int, otherwise: int) -> int:
    return known(tensor.shape[axis], otherwise) if tensor.ndim else otherwise


def _stand_in(tensor: Any, symbolic: int) -> Any:
    if tensor is None:
        return None
    shape = [_known(tensor, axis, symbolic) for axis in range(tensor.ndim)]
    return np.broadcast_to(np.zeros((), NUMPY_DTYPES[data_type(tensor)]), shape)


def _batch(run: Callable[..., Any], queries: Any, *rest: Any) -> Any:
    if rest[5] is None or not len(queries):
        return run(queries, *rest[:5], None, None, [])
    members = [run(member, *rest) for member in queries]  # Each counts its excluded rows from 0.
    return tuple(map(sys.modules["torch"].stack, zip(*members, strict=True)))


@operator(
    "search(Tensor queries, Tensor items, SymInt k, str metric, Tensor? bias, Tensor? allowed, "
    "Tensor? excluded_rows, Tensor? excluded_ids, int[] excluded_shape) -> (Tensor, Tensor)",
    _results,
    rows=("queries",),
    batch=_batch,
)
def _search(queries: Any, items: Any, k: int, metric: str, *filters: Any) -> tuple[Any, Any]:
    bias, allowed, rows, ids, shape = filters
    excluded: Exclusions | None = None
    if rows is not None:
        excluded = read_exclusions((rows, ids))._replace(shape=tuple(shape) or None)
    held = Items(read_vectors("items", items, metric), metric, read_bias(bias))
    return find(queries, held, k, allowed, excluded)
