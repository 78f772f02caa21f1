"""The one way to Go of `search`, an `Index` and a Dask chunk."""

from __future__ import annotations

import math
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from ..._core.arrays import Array
from ..._core.dynamo import opaque
from ..._core.enums import DataType
from ..._core.errors import DTypeError, ParameterError
from ..._core.native import go
from .._exclusions import Exclusions
from .._job import INT64, Layout, Results, as_array, data_type, read, reals, rooms, vector

Metric: TypeAlias = Literal["dot", "cosine", "sqeuclidean", "euclidean", "hamming"]


class Items(NamedTuple):
    """Go's search.Items."""

    vectors: Any
    metric: str
    bias: Array | None
    prepared: Array | None = None


def numbers(name: str, value: object, metric: str) -> Any:
    """Return a list as an array, in which Python's own integers are numbers like its floats."""
    return _of_list(name, value, metric) if isinstance(value, (list, tuple)) else value


@opaque
def _of_list(name: str, value: object, metric: str) -> Array:
    array = as_array(name, value)
    return array.astype(np.float64) if array.dtype == np.int64 and metric != "hamming" else array


def read_vectors(name: str, value: object, metric: str) -> Any:
    """Return an operand for Go."""
    return read(name, numbers(name, value, metric))


def read_bias(bias: object) -> Array | None:
    """Return a private float64 vector, or None."""
    return None if bias is None else vector("bias", reals("bias", bias, DataType.DT_DOUBLE))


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
    return np.ascontiguousarray(vector("allowed", flags), np.bool_)


def query_rows(queries: Any) -> Any:
    """Return an operand of queries as a matrix."""
    if not queries.ndim:
        raise ParameterError("the queries are a scalar; give a vector, or an array of vectors")
    *batch, length = queries.shape
    return queries if len(batch) == 1 else queries.reshape(math.prod(batch), length)


def results(queries: Layout, items: Layout, k: int, metric: str, *_: Any) -> Results:
    """Return the shapes and the types of the scores and the ids."""
    shape = (*queries.shape[:-1], k)
    return [(shape, DataType(go.ScoreType(metric, queries.element, items.element))), (shape, INT64)]


def find(
    queries: Any,
    items: Items,
    k: int,
    allowed: object = None,
    excluded: Exclusions | None = None,
    first_id: int = -1,
) -> Any:
    """Return the scores and the ids for an operand of queries. `first_id` is for a chunk."""
    (vectors, metric, bias, prepared), rows = items, query_rows(queries)
    count = len(vectors) if vectors.ndim == 2 else None  # Go refuses any other.
    barred = (excluded.starts(len(rows), count), excluded.ids) if excluded else (None, None)
    operands = rows, vectors, bias, prepared, checked_flags(allowed), *barred
    held = Layout((), data_type(vectors.dtype))  # Their number changes, and does not matter.
    return go.Search(*operands, metric, k, first_id, rooms(results, queries, held, k, metric))
