"""Selection from NumPy arrays: whole, or from pieces whose results are then merged."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..._core.arrays import Array, needs_copy, stand_in
from ..._core.native import go
from ..._tensor import TopKResult
from .._job import as_array, rooms_for
from .options import Options, results, row_limits, with_length
from .out import Pair, checked_outputs, unpacked

# Go cannot read unaligned or byte-swapped data, so that is converted, this much at a time.
_PIECE_BYTES = 16 << 20
# But a piece of a row has at least this many elements for each result, or merging would dominate.
_PIECE_PER_RESULT = 64
# Ragged rows of fewer bytes are converted faster than they are sorted by length.
_FEWEST_SORTED_BYTES = 1 << 20


def select(data: Any, options: Options, lengths: object, out: object) -> TopKResult[Array]:
    """Run a call on anything that NumPy can read, into new arrays or the caller's."""
    x = as_array("x", data)
    k, dim, largest, ordered, nan, index = options
    both = rooms_for(results, np.ndarray, x.shape, x.dtype, k, dim, index)
    given = None if lengths is None else as_array("lengths", lengths)
    limits = None if given is None else row_limits(given, x.shape, dim)
    if out is None:
        outputs = made = both[0](), both[1]()
    else:
        made = unpacked(out, np.ndarray, "NumPy arrays")
        outputs = checked_outputs(made, both, x, given)
    if needs_copy(x):
        options = options.checked(x.shape, x.dtype)
        _convert_and_fill(outputs, _valid_front(x, limits, options), limits, options)
    else:
        go.HostTopK(x, limits, k, dim, largest, ordered, nan, *outputs)
    return tuple.__new__(TopKResult, made)


def _valid_front(x: Array, lengths: Array | None, options: Options) -> Array:
    """Leave out the end of the axis, if it lies beyond k and every length."""
    if lengths is None or not (x.ndim and lengths.size) or lengths.min() < 0:  # Go refuses < 0.
        return x
    end = max(int(lengths.max()), options.k)
    return x[(*[slice(None)] * options.dim, slice(end))]


def _convert_and_fill(out: Pair, x: Array, lengths: Array | None, options: Options) -> None:
    k, dim, largest, ordered, nan, _ = options
    if (axis := _axis_to_halve(x, k, dim)) is not None:
        _fill_by_halves(out, x, axis, lengths, options)
    elif (
        lengths is not None
        and x.nbytes >= _FEWEST_SORTED_BYTES
        and 4 * max(lengths.mean(), k, 1) < x.shape[dim]
    ):
        _fill_by_length(out, x, lengths, options)
    else:
        go.HostTopK(x, lengths, k, dim, largest, ordered, nan, *out)


def _fill_by_length(out: Pair, x: Array, lengths: Array, options: Options) -> None:
    """Convert rows of like length together, where most are far shorter than the longest."""
    check_lengths(lengths, x.shape[options.dim], options)
    rows, values, indices = (np.moveaxis(array, options.dim, -1) for array in (x, *out))
    lengths, along_rows = lengths.squeeze(options.dim), options._replace(dim=1)
    done, end = -1, max(int(lengths.mean()), options.k, 1)
    while done < rows.shape[-1]:
        if (chosen := (done < lengths) & (lengths <= end)).any():
            fronts = rows[..., :end][chosen]
            values[chosen], indices[chosen] = select(fronts, along_rows, lengths[chosen], None)
        done, end = end, 4 * end


def _axis_to_halve(x: Array, k: int, dim: int) -> int | None:
    """Return the sparsest axis that is worth cutting, or None to convert x at once."""
    if x.nbytes <= _PIECE_BYTES:
        return None
    shortest = [max(_PIECE_PER_RESULT * k, 1) if axis == dim else 1 for axis in range(x.ndim)]
    axes = [axis for axis, size in enumerate(x.shape) if size >= 2 * shortest[axis]]
    return max(axes, key=lambda axis: abs(x.strides[axis]), default=None)


def _fill_by_halves(
    out: Pair, x: Array, axis: int, lengths: Array | None, options: Options
) -> None:
    check_lengths(lengths, x.shape[options.dim], options)
    middle = x.shape[axis] // 2
    halves = [(*[slice(None)] * axis, half) for half in (slice(middle), slice(middle, None))]
    if axis != options.dim:
        for half in halves:
            own_lengths = None if lengths is None else lengths[half].squeeze(options.dim)
            select(x[half], options, own_lengths, (out[0][half], out[1][half]))
        return
    unsorted = options._replace(sorted=False)
    first = select_piece(x[halves[0]], 0, lengths, unsorted)
    second = select_piece(x[halves[1]], middle, lengths, unsorted)
    values, indices = (np.concatenate(both, axis) for both in zip(first, second, strict=True))
    out[0][...], out[1][...] = merge(values, indices, lengths is not None, options)


def check_lengths(lengths: Array | None, axis_length: int, options: Options) -> None:
    """Have Go check lengths against a whole axis, by selecting nothing from a stand-in for it."""
    if lengths is not None:
        whole = with_length(lengths.shape, options.dim, axis_length)
        _best(stand_in(whole, np.dtype(bool)), lengths, options._replace(k=0))


def _best(x: Array, lengths: Array | None, options: Options) -> Pair:
    """Select k, or all of a shorter axis."""
    options = options._replace(k=min(options.k, x.shape[options.dim]))
    return select(x, options, None if lengths is None else lengths.squeeze(options.dim), None)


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
