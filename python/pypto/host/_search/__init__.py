"""`host.search`: its signature, its torch operator, and the choice between those and Dask."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from ..._core import arguments
from ..._tensor import TopKResult
from .._exclusions import checked_pairs, pairs
from .._job import is_dask
from .._options import count
from .._torch import operator
from .call import Items, Metric, find, numbers, read_bias, read_vectors, results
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
    if is_dask(items):
        from .chunks import search_lazily

        return search_lazily(queries, items, k, metric_name, bias, allowed, exclude)
    excluded = (None, None, []) if exclude is None else pairs(exclude)
    queries = numbers("queries", queries, metric_name)
    return TopKResult(*_search(queries, items, k, metric_name, bias, allowed, *excluded))


def _batch(run: Callable[..., Any], queries: Any, *rest: Any) -> Any:
    if rest[5] is None or not len(queries):
        return run(queries, *rest[:5], None, None, [])
    members = [run(member, *rest) for member in queries]  # Each counts its excluded rows from 0.
    return tuple(map(sys.modules["torch"].stack, zip(*members, strict=True)))


@operator(
    "search(Tensor queries, Tensor items, SymInt k, str metric, Tensor? bias, Tensor? allowed, "
    "Tensor? excluded_rows, Tensor? excluded_ids, int[] excluded_shape) -> (Tensor, Tensor)",
    results,
    rows=("queries",),
    batch=_batch,
)
def _search(queries: Any, items: Any, k: int, metric: str, *filters: Any) -> Any:
    bias, allowed, rows, ids, shape = filters
    excluded = None if rows is None else checked_pairs(rows, ids, shape)
    held = Items(read_vectors("items", items, metric), metric, read_bias(bias))
    return find(queries, held, k, allowed, excluded)
