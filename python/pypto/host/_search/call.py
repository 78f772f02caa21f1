"""The one way to Go of `search`, an `Index` and a Dask chunk."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from ..._core import arrays
from ..._core.arrays import NUMPY_DTYPES, Array, is_torch
from ..._core.enums import DataType
from ..._core.errors import DTypeError, ParameterError
from ..._core.native import go
from .._exclusions import Exclusions
from .._job import INT64, as_array, empty, read, reals

Metric: TypeAlias = Literal["dot", "cosine", "sqeuclidean", "euclidean", "hamming"]


class Items(NamedTuple):
    """Go's search.Items."""

    vectors: Any
    metric: str
    bias: Array | None
    prepared: Array | None = None


def read_vectors(name: str, value: object, metric: str) -> Any:
    """Return an operand for Go. Python's own integers are numbers like its floats."""
    data, element, _ = read(name, value)
    if element is INT64 and isinstance(value, (list, tuple)) and metric != "hamming":
        return data.astype(np.float64)
    return data


def read_bias(bias: object) -> Array | None:
    """Return a private float64 vector, or None."""
    return None if bias is None else _vector("bias", reals("bias", bias, DataType.DT_DOUBLE))


def checked_flags(allowed: object) -> Array | None:
    """Return `allowed` as a contiguous vector, or None."""
    if allowed is None:
        return None
    flags = as_array("allowed", allowed)
    if flags.dtype != np.bool_ and flags.size:
        raise DTypeError(
            f"allowed has the dtype {flags.dtype}; give a bool for each item, as "
            "np.isin(np.arange(len(items)), ids) makes them from ids"
        )
    return np.ascontiguousarray(_vector("allowed", flags), np.bool_)


def _vector(name: str, array: Array) -> Array:
    if array.ndim != 1:
        raise ParameterError(
            f"{name} has the shape {list(array.shape)}; give a vector, with an entry for each item"
        )
    return array


def query_shape(shape: Sequence[int]) -> tuple[tuple[int, ...], int]:
    """Return the axes over which queries lie, and their length."""
    if not len(shape):
        raise ParameterError("the queries are a scalar; give a vector, or an array of vectors")
    return tuple(shape[:-1]), shape[-1]


def query_rows(queries: object, metric: str) -> tuple[Any, tuple[int, ...]]:
    """Return the queries as a matrix, and the axes that its rows stand for."""
    data = read_vectors("queries", queries, metric)
    batch, length = query_shape(data.shape)
    return data if len(batch) == 1 else data.reshape(math.prod(batch), length), batch


def find(
    queries: object,
    items: Items,
    k: int,
    allowed: object,
    excluded: Exclusions | None,
    first_id: int = -1,
) -> tuple[Any, Any]:
    """Return the scores and the ids. `first_id` is for a chunk of the items."""
    (vectors, metric, bias, prepared), flags = items, checked_flags(allowed)
    rows, batch = query_rows(queries, metric)
    score_type = DataType(go.SearchType(rows, vectors, bias, flags, metric, k))
    barred = (excluded.starts(len(rows), len(vectors)), excluded.ids) if excluded else (None, None)
    shape, as_torch = (*batch, k), is_torch(queries)
    arrays.check_size(shape, NUMPY_DTYPES[INT64])
    results = empty(as_torch, shape, score_type), empty(as_torch, shape, INT64)
    go.Search(rows, vectors, bias, prepared, flags, *barred, *results, metric, k, first_id)
    return results
