"""Lazy top-k of a Dask array: the best of each chunk, then a tree of exact merges.

Between tasks a result travels as one array of (value, index) records. Only those parts of Dask
are used that it also has with query planning, which lacks `reshape` and wide reductions.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import dask.array as da
import numpy as np

from ..._core import arrays
from ..._core.arrays import Array
from ..._core.errors import DTypeError, ParameterError
from ..._tensor import TopKResult
from .._job import as_array, integers
from .arrays import check_lengths, merge, select_piece
from .options import Options, check_lengths_layout, with_length

# The results that one task merges. They are small, so fewer tasks beat a deeper tree.
FAN_IN = 16

_dask: Any = da  # Most of its functions have no annotations.


def select_lazily(x: Any, options: Options, lengths: object, out: object) -> TopKResult[Any]:
    """Check a call on a Dask array, and return its two results uncomputed."""
    if out is not None:
        raise ParameterError("out= cannot take lazy results; write them with dask.array.store")
    check_chunks("x", x)
    options = options.checked(x.shape, x.dtype)
    limits = None if lengths is None else _lazy_lengths(lengths, x, options)
    if x.ndim:
        records = _records(x, limits, options)
    else:
        records = _records(x[None], limits, options._replace(k=1))[0]
    values, indices = (
        records.map_blocks(_field, name, meta=np.empty((0,) * x.ndim, records.dtype[name]))
        for name in ("value", "index")
    )
    return TopKResult(values, indices)


def check_chunks(name: str, array: Any) -> None:
    """Refuse a Dask array whose chunks are not NumPy arrays of known sizes."""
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
        check_chunks("lengths", lengths)
        check_lengths_layout(lengths.dtype, lengths.shape, x.shape, options.dim)
        lengths = lengths[(*[slice(None)] * options.dim, None)]
        lengths = lengths.map_blocks(checked, meta=np.empty((0,) * lengths.ndim, np.int64))
    else:
        lengths = as_array("lengths", lengths)
        check_lengths_layout(lengths.dtype, lengths.shape, x.shape, options.dim)
        lengths = _dask.from_array(checked(np.expand_dims(lengths, options.dim)), chunks=-1)
    return lengths.rechunk((*x.chunks[: options.dim], (1,), *x.chunks[options.dim + 1 :]))


def _checked_lengths(lengths: Array, length: int, options: Options) -> Array:
    lengths = integers("lengths", lengths)
    check_lengths(lengths, length, options)
    return lengths


def _records(x: Any, lengths: Any, options: Options) -> Any:
    axis, axes, sizes = options.dim, tuple(range(x.ndim)), x.chunks[options.dim]
    element = arrays.NUMPY_DTYPES[arrays.data_type_of(x.dtype)]
    dtype = _record_type(element, arrays.NUMPY_DTYPES[options.index_type])
    meta = np.empty((0,) * x.ndim, dtype)
    if not options.k:  # Dask cannot regroup chunks that are all empty.
        return _dask.from_array(np.empty(with_length(x.shape, axis, 0), dtype), chunks=-1)
    starts = _dask.from_array(np.array([0, *accumulate(sizes[:-1])], np.int64), chunks=1)
    records = _dask.blockwise(
        partial(_select_chunk, options=options),
        axes,
        *(x, axes, starts, (axis,), lengths, None if lengths is None else axes),
        adjust_chunks={axis: _kept(sizes, options)},
        align_arrays=False,
        meta=meta,
        token="topk-chunk",
    )
    while records.numblocks[axis] > 1:
        records = _merged_level(records, lengths is not None, options)
    return records


def _kept(sizes: Sequence[int], options: Options) -> tuple[int, ...]:
    return tuple(min(size, options.k) for size in sizes)


def _merged_level(records: Any, ragged: bool, options: Options) -> Any:
    """Join neighbouring chunks along the axis, and keep the best of each group."""
    axis, axes, sizes = options.dim, tuple(range(records.ndim)), records.chunks[options.dim]
    groups = tuple(sum(sizes[i : i + FAN_IN]) for i in range(0, len(sizes), FAN_IN))
    joined = records.rechunk({axis: groups}, method="tasks")
    return _dask.blockwise(
        partial(_merge_records, ragged=ragged, options=options),
        axes,
        *(joined, axes),
        adjust_chunks={axis: _kept(groups, options)},
        meta=_dask.utils.meta_from_array(records),
        token="topk-merge",
    )


def _record_type(value: np.dtype[Any], index: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype([("value", value), ("index", index)], align=True)


def _packed(values: Array, indices: Array) -> Array:
    records = np.zeros(values.shape, _record_type(values.dtype, indices.dtype))
    records["value"], records["index"] = values, indices
    return records


def _select_chunk(chunk: Array, start: Array, lengths: Array | None, options: Options) -> Array:
    return _packed(*select_piece(as_array("a chunk", chunk), int(start[0]), lengths, options))


def _merge_records(records: Array, ragged: bool, options: Options) -> Array:
    return _packed(*merge(records["value"], records["index"], ragged, options))


def _field(records: Array, name: str) -> Array:
    return np.array(records[name], order="C")
