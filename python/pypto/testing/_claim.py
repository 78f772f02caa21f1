"""A claimed result, row by row, and what is wrong with it."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .._core.arrays import Array
from ._reference import is_float, ranking, widened, worst


class Tolerance(NamedTuple):
    """How far a value may lie from an element of the input."""

    relative: float = 0
    absolute: float = 0

    def equal(self, values: Array, elements: Array) -> Array:
        """Mark the values that count as equal to the elements."""
        close: Array
        if is_float(elements):
            with np.errstate(over="ignore"):
                close = np.isclose(widened(values), widened(elements), *self, equal_nan=True)
        else:  # The difference of the bits is exact where that of float64s is not.
            gap = _bits(np.maximum(values, elements)) - _bits(np.minimum(values, elements))
            close = gap <= self.absolute + self.relative * np.abs(widened(elements))
        return close


_tied = Tolerance().equal


def _bits(array: Array) -> Array:
    return array.view(f"u{array.itemsize}")


def _take(rows: Array, places: Array) -> Array:
    return np.take_along_axis(rows, places, 1)


class Claim:
    """Rows of the input and of a result. Slots are the result's positions, taken best first."""

    def __init__(
        self,
        rows: Array,
        values: Array,
        indices: Array,
        largest: object,
        nan: object,
        in_order: bool,
    ) -> None:
        self.rows, self.ranked = rows, ranking(rows, 1, largest, nan)
        self.worst = worst(values.dtype, largest)
        self.filled = filled = min(rows.shape[1], values.shape[1])  # Slots that elements reach.
        self.positions = np.tile(np.arange(values.shape[1]), (len(rows), 1))
        if not in_order:
            by_index = np.argsort(indices[:, :filled], 1, kind="stable")
            by_value = ranking(_take(values, by_index), 1, largest, nan)
            self.positions[:, :filled] = _take(by_index, by_value)
        self.values, self.indices = _take(values, self.positions), _take(indices, self.positions)

    def faults(self, tolerance: Tolerance, stable: bool) -> dict[str, Array]:
        """Return a mask of slots for each kind of fault, the most basic kind first."""
        filled, spare = self.filled, self.values.shape[1] - self.filled
        values, indices = self.values[:, :filled], self.indices[:, :filled]
        outside = (indices < 0) | (indices >= self.rows.shape[1])
        places = np.where(outside, 0, indices).astype(np.int64)
        picked, best = _take(self.rows, places), _take(self.rows, self.ranked[:, :filled])
        faults = {
            "outside": outside,
            "repeated": _repeated(indices),
            "value": ~tolerance.equal(values, picked),
            # Two elements can each be off by the tolerance, and so swap at twice that distance.
            "rank": ~(tolerance.equal(picked, best) | tolerance.equal(values, best)),
        }
        if stable:
            faults["tie"] = self._jumps_a_tie(places)
        if stable and not any(tolerance):
            faults["bits"] = _bits(values) != _bits(picked)
        faults = {kind: np.pad(mask, ((0, 0), (0, spare))) for kind, mask in faults.items()}
        empty = (self.indices.view(f"i{indices.itemsize}") == -1) & (self.values == self.worst)
        return faults | {"spare": ~empty & (np.arange(filled + spare) >= filled)}

    def _jumps_a_tie(self, places: Array) -> Array:
        """Mark each slot that comes before the equal element of the next lower index."""
        slots = np.arange(places.shape[1])
        slot_of = np.full(self.rows.shape, len(slots))
        np.put_along_axis(slot_of, places, slots, 1)
        ranks = _take(np.argsort(self.ranked, 1), places)
        before = _take(self.ranked, np.maximum(ranks - 1, 0))
        tied = _tied(_take(self.rows, before), _take(self.rows, places))
        jumps: Array = tied & (_take(slot_of, before) > slots) & (ranks > 0)
        return jumps

    def described(self, kind: str, number: int, slot: int) -> str:
        """Say what is wrong at the first bad slot of a row."""
        row, values, listed = self.rows[number], self.values[number], self.indices[number].tolist()
        index, value, positions = listed[slot], values[slot], self.positions[number]
        if kind == "spare":
            return (
                f"past the valid length {len(row)} come the value {self.worst!s} and the "
                f"index -1, not {value!s} and {index}"
            )
        if kind == "outside":
            return f"index {index} is out of range for an axis of {len(row)}"
        if kind == "repeated":
            return f"index {index} is repeated from position {positions[listed.index(index)]}"
        if kind == "value":
            return f"the value {value!s} does not match index {index}, which holds {row[index]!s}"
        if kind == "bits":
            got, held = int(_bits(values)[slot]), int(_bits(row)[index])
            return f"the value's bits {got:#x} do not match index {index}, which holds {held:#x}"
        if kind == "tie":
            lower = _equals(row, index, listed[:slot])[0]
            return f"index {index} ties with the lower index {lower}, which goes first"
        ahead = self.ranked[number, : slot + 1]
        best = ahead[~np.isin(ahead, listed[:slot])][0]
        rivals = _equals(row, best, listed[:slot])
        if (later := np.flatnonzero(np.isin(listed, rivals))).size:
            better = f"{row[listed[later[0]]]!s} at position {positions[later[0]]}"
            return f"wrong order: {value!s} comes before the better {better}"
        missed = f"{row[rivals[0]]!s} at index {rivals[0]}"
        return f"missed {missed}, which beats {value!s} at index {index}"


def _equals(row: Array, index: int, taken: list[Any]) -> Array:
    """Return the indices, but for those taken, of the elements that equal the one at an index."""
    return np.setdiff1d(np.flatnonzero(_tied(row, row[index, None])), np.array(taken, np.int64))


def _repeated(indices: Array) -> Array:
    """Mark each index that an earlier position of its row holds too."""
    order = np.argsort(indices, 1, kind="stable")
    ascending = _take(indices, order)
    repeated = np.zeros(indices.shape, bool)
    np.put_along_axis(repeated, order[:, 1:], ascending[:, 1:] == ascending[:, :-1], 1)
    return repeated
