"""Lazy search of a Dask array: the best of each chunk of rows, then a tree of exact merges."""

from __future__ import annotations

from itertools import accumulate, pairwise
from typing import Any

import dask
import dask.array as da
import numpy as np

from ..._core.arrays import NUMPY_DTYPES, Array, data_type_of, stand_in
from ..._core.errors import ParameterError
from ..._tensor import TopKResult
from .._exclusions import Exclusions, read_exclusions
from .._job import Layout, StandIn, as_array, is_dask
from .._topk import topk
from .._topk.chunks import FAN_IN, check_chunks
from .call import Items, checked_flags, find, query_rows, read_bias, read_vectors, results

_dask: Any = da  # Most of its functions have no annotations.
_delayed: Any = dask.delayed  # type: ignore[attr-defined]
_Pair = tuple[Array, Array]


def search_lazily(
    queries: object, items: Any, k: int, metric: str, bias: object, allowed: object, exclude: object
) -> TopKResult[Any]:
    """Check a call, and return its two results uncomputed."""
    check_chunks("items", items)
    given = as_array("queries", read_vectors("queries", queries, metric))
    rows, excluded = np.array(query_rows(given)), read_exclusions(exclude)
    own_bias, flags = read_bias(_computed(bias)), checked_flags(_computed(allowed))
    whole = stand_in(items.shape, NUMPY_DTYPES[element := data_type_of(items.dtype)])
    find(rows.view(StandIn), Items(whole, metric, own_bias), k, flags, excluded)
    layouts = Layout(given.shape, data_type_of(given.dtype)), Layout(items.shape, element)
    (shape, score_type), _ = results(*layouts, k, metric)

    shared, ends = _delayed(rows), accumulate(items.chunks[0], initial=0)
    chunks = items.rechunk({1: -1}).to_delayed().ravel()
    found = [
        _delayed(_search_chunk)(
            shared, chunk, k, metric, first, *_filters(own_bias, flags, excluded, first, end)
        )
        for chunk, (first, end) in zip(chunks, pairwise(ends), strict=True)
    ]
    while len(found) > 1:
        groups = (found[i : i + FAN_IN] for i in range(0, len(found), FAN_IN))
        found = [_delayed(_merge)(group, k, metric in ("dot", "cosine")) for group in groups]
    values, ids = _delayed(_finish, nout=2)(found[0], shape)
    return TopKResult(
        _dask.from_delayed(values, shape, NUMPY_DTYPES[score_type]),
        _dask.from_delayed(ids, shape, np.int64),
    )


def _computed(vector: Any) -> Any:
    """Return a vector over the items in memory. It is small beside them."""
    return vector.compute() if is_dask(vector) else vector


def _filters(
    bias: Array | None, flags: Array | None, excluded: Exclusions, first: int, end: int
) -> tuple[Any, ...]:
    """Return a chunk's own copies, with ids from 0."""
    inside = (first <= excluded.ids) & (excluded.ids < end)
    vectors = (None if vector is None else vector[first:end].copy() for vector in (bias, flags))
    return *vectors, excluded.rows[inside], excluded.ids[inside] - first


def _search_chunk(rows: Array, chunk: Any, k: int, metric: str, first: int, *filters: Any) -> _Pair:
    bias, flags, *pairs = filters
    items = Items(read_vectors("a chunk", chunk, metric), metric, bias)
    scores, ids = find(rows, items, k, flags, Exclusions(*pairs), first)
    return scores, ids


def _merge(found: list[_Pair], k: int, largest: bool) -> _Pair:
    """Select from results in the order of their chunks, so that the lower id wins a tie."""
    scores, ids = (np.concatenate(parts, 1) for parts in zip(*found, strict=True))
    # A spare slot ties only with a score that overflows, which _finish must see.
    spare_last = (ids < 0).argsort(1, kind="stable")
    scores, ids = (np.take_along_axis(part, spare_last, 1) for part in (scores, ids))
    best, places = topk(scores, k, largest=largest)
    return best, np.take_along_axis(ids, places, 1)


def _finish(found: _Pair, shape: tuple[int, ...]) -> _Pair:
    scores, ids = found
    for row, place in np.argwhere(np.isinf(scores) & (ids >= 0))[:1]:
        raise ParameterError(
            f"the score of row {row} of the queries with row {ids[row, place]} of the items "
            f"overflows {scores.dtype}; scale the vectors down"
        )
    return scores.reshape(shape), ids.reshape(shape)
