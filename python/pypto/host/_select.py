"""Selection from NumPy arrays: whole, or from pieces whose results are then merged."""

from __future__ import annotations

import numpy as np

from .._core import arrays
from .._core.arrays import Array
from .._core.bridge import call_until_done
from ._options import Options, as_array, check_lengths_layout, private_lengths
from ._outputs import Pair, checked_outputs

# Go cannot read unaligned or byte-swapped data, so that is converted, this much at a time.
_PIECE_BYTES = 16 << 20


def select(x: Array, options: Options, lengths: object, out: Pair | None) -> Pair:
    """Check a call on a private array, then run it."""
    options = options.checked(x.shape, x.dtype)
    given = None
    if lengths is not None:
        given = as_array("lengths", lengths)
        check_lengths_layout(given, x.shape, options)
    shape = options.with_length(x.shape, options.k) if x.ndim else ()
    if out is None:
        out = _allocate(shape, x, options)
    else:
        out = checked_outputs(out, shape, options.index_type, x, given)
    limits = None if given is None else np.expand_dims(private_lengths(given), options.dim)
    if x.ndim:
        _fill(out, x, limits, options)
    else:  # As in torch, a scalar is its own result even for k = 0.
        _fill((out[0][None], out[1][None]), x[None], limits, options._replace(k=1))
    return out


def _allocate(shape: tuple[int, ...], x: Array, options: Options) -> Pair:
    element = arrays.NUMPY_DTYPES[arrays.data_type_of(x.dtype)]
    index = arrays.NUMPY_DTYPES[options.index_type]
    arrays.check_size(shape, element if element.itemsize > index.itemsize else index)
    return np.empty(shape, element), np.empty(shape, index)


def _fill(out: Pair, x: Array, lengths: Array | None, options: Options) -> None:
    """Write the results. Here and below, `lengths` is shaped as x with 1 on the axis."""
    if x.nbytes > _PIECE_BYTES and arrays.needs_copy(x):
        check_lengths(lengths, x.shape[options.dim], options)
        _fill_by_halves(out, x, lengths, options)
        return
    data, element = arrays.readable(x)
    k, axis, largest, ordered, nan, index_type = options
    call_until_done(
        "HostTopK", data, element, k, axis, largest, ordered, nan, lengths, *out, index_type
    )


def _fill_by_halves(out: Pair, x: Array, lengths: Array | None, options: Options) -> None:
    axis = max(range(x.ndim), key=lambda i: (x.shape[i] > 1, abs(x.strides[i])))
    middle = x.shape[axis] // 2
    halves = [(*[slice(None)] * axis, half) for half in (slice(middle), slice(middle, None))]
    if axis != options.dim:
        for half in halves:
            own_lengths = None if lengths is None else lengths[half]
            _fill((out[0][half], out[1][half]), x[half], own_lengths, options)
        return
    first = select_piece(x[halves[0]], 0, lengths, options)
    second = select_piece(x[halves[1]], middle, lengths, options)
    values, indices = (np.concatenate(both, axis) for both in zip(first, second, strict=True))
    out[0][...], out[1][...] = merge(values, indices, lengths is not None, options)


def check_lengths(lengths: Array | None, axis_length: int, options: Options) -> None:
    """Have Go check lengths against a whole axis, by selecting nothing from a stand-in for it."""
    if lengths is not None:
        stand_in = np.broadcast_to(np.False_, options.with_length(lengths.shape, axis_length))
        _best(stand_in, lengths, options._replace(k=0))


def _best(x: Array, lengths: Array | None, options: Options) -> Pair:
    """Select k, or all of a shorter axis."""
    options = options._replace(k=min(options.k, x.shape[options.dim]))
    out = _allocate(options.with_length(x.shape, options.k), x, options)
    _fill(out, x, lengths, options)
    return out


def select_piece(piece: Array, start: int, lengths: Array | None, options: Options) -> Pair:
    """Select from the part of the axis from `start` on. Indices count along the whole axis."""
    if lengths is not None:
        lengths = np.clip(lengths - start, 0, piece.shape[options.dim])
    values, indices = _best(piece, lengths, options)
    np.add(indices, np.int64(start), out=indices, where=lengths is None or indices >= 0)
    return values, indices


def merge(values: Array, indices: Array, ragged: bool, options: Options) -> Pair:
    """Select from the results of neighbouring pieces, joined in their order along the axis.

    Equal values are then in index order, so the lower index still wins. Filled-up slots come
    last, since every piece after a row's end is empty; so the place -1 finds the index -1.
    """
    lengths = (indices >= 0).sum(options.dim, np.int64, keepdims=True) if ragged else None
    best, places = _best(values, lengths, options)
    return best, np.take_along_axis(indices, places, options.dim)
