"""Lazy top-k of a Dask array: the best of each chunk, then a tree of exact merges.

Between tasks a result travels as one array of (value, index) records.
"""

from __future__ import annotations

import math
from functools import partial
from itertools import accumulate
from typing import Any

import dask.array as da
import numpy as np

from .._core import arrays
from .._core.arrays import Array
from .._core.errors import DTypeError, ParameterError
from ._options import Options, as_array, check_lengths_layout, private_lengths
from ._select import check_lengths, merge, select_piece

# The results that one task merges. They are small, so fewer tasks beat a deeper tree.
_FAN_IN = 16

_dask: Any = da  # Most of its functions have no annotations.


def select_lazily(x: Any, options: Options, lengths: object, out: object) -> tuple[Any, Any]:
    """Check a call on a Dask array, and return its two results uncomputed."""
    if out is not None:
        raise ParameterError("out= cannot take lazy results; write them with dask.array.store")
    _check_chunks("x", x)
    options = options.checked(x.shape, x.dtype)
    limits = None if lengths is None else _lazy_lengths(lengths, x, options)
    if x.ndim:
        records = _records(x, limits, options)
    else:
        records = _records(x[None], limits, options._replace(k=1)).reshape(())
    values, indices = (
        records.map_blocks(_field, name, meta=np.empty((0,) * x.ndim, records.dtype[name]))
        for name in ("value", "index")
    )
    return values, indices


def _check_chunks(name: str, array: Any) -> None:
    if any(map(math.isnan, array.shape)):
        raise ParameterError(
            f"{name} has the shape {list(array.shape)}, with chunks of unknown size; "
            f"call {name}.compute_chunk_sizes() first"
        )
    if not isinstance(chunk := _dask.utils.meta_from_array(array), np.ndarray):
        raise DTypeError(
            f"{name} has chunks of the type {type(chunk).__name__}; "
            "convert them to NumPy arrays with map_blocks"
        )
    as_array(name, chunk)  # Refuses masked chunks.


def _lazy_lengths(lengths: Any, x: Any, options: Options) -> Any:
    """Return lengths in x's chunks, with 1 on the axis. Lazy ones are checked when computed."""
    checked = partial(_checked_lengths, length=(x.shape or [1])[options.dim], options=options)
    if isinstance(lengths, da.Array):
        _check_chunks("lengths", lengths)
        check_lengths_layout(lengths, x.shape, options)
        lengths = _dask.expand_dims(lengths, options.dim)
        lengths = lengths.map_blocks(checked, meta=np.empty((0,) * lengths.ndim, np.int64))
    else:
        lengths = as_array("lengths", lengths)
        check_lengths_layout(lengths, x.shape, options)
        lengths = _dask.from_array(checked(np.expand_dims(lengths, options.dim)), chunks=-1)
    return lengths.rechunk((*x.chunks[: options.dim], (1,), *x.chunks[options.dim + 1 :]))


def _checked_lengths(lengths: Array, length: int, options: Options) -> Array:
    lengths = private_lengths(lengths)
    check_lengths(lengths, length, options)
    return lengths


def _records(x: Any, lengths: Any, options: Options) -> Any:
    axis, axes, sizes = options.dim, tuple(range(x.ndim)), x.chunks[options.dim]
    element = arrays.NUMPY_DTYPES[arrays.data_type_of(x.dtype)]
    dtype = _record_type(element, arrays.NUMPY_DTYPES[options.index_type])
    meta = np.empty((0,) * x.ndim, dtype)
    starts = _dask.from_array(np.array([0, *accumulate(sizes[:-1])], np.int64), chunks=1)
    best_of_chunks = _dask.blockwise(
        partial(_select_chunk, options=options),
        axes,
        *(x, axes, starts, (axis,), lengths, None if lengths is None else axes),
        adjust_chunks={axis: tuple(min(size, options.k) for size in sizes)},
        align_arrays=False,
        meta=meta,
        token="topk-chunk",
    )
    if len(sizes) == 1:
        return best_of_chunks
    return _dask.reduction(
        best_of_chunks,
        _unchanged,
        partial(_merge_records, ragged=lengths is not None, options=options),
        axis=axis,
        keepdims=True,
        dtype=dtype,
        split_every=_FAN_IN,
        output_size=options.k,
        meta=meta,
        name="topk-merge",
    )


def _record_type(value: np.dtype[Any], index: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype([("value", value), ("index", index)], align=True)


def _packed(values: Array, indices: Array) -> Array:
    records = np.zeros(values.shape, _record_type(values.dtype, indices.dtype))
    records["value"], records["index"] = values, indices
    return records


def _select_chunk(chunk: Array, start: Array, lengths: Array | None, options: Options) -> Array:
    return _packed(*select_piece(as_array("a chunk", chunk), int(start[0]), lengths, options))


def _unchanged(records: Array, axis: object, keepdims: bool) -> Array:
    return records


def _merge_records(
    records: Array, axis: object, keepdims: bool, ragged: bool, options: Options
) -> Array:
    return _packed(*merge(records["value"], records["index"], ragged, options))


def _field(records: Array, name: str) -> Array:
    return np.array(records[name], order="C")
