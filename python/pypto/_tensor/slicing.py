"""Keys, and what basic slicing does to each axis."""

import operator
from collections.abc import Sequence
from types import EllipsisType
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

from .._core.arguments import described, integer
from .._core.errors import ParameterError
from .._core.scalars import PYTHON_INTEGERS, Element

_Part: TypeAlias = SupportsIndex | slice | EllipsisType | None
Key: TypeAlias = _Part | tuple[_Part, ...]
# For each axis an index or a slice, and None where a new axis goes.
Entries: TypeAlias = Sequence[int | slice | None]
# What a slice takes of one axis: this memory, so many positions, and so many valid ones.
Cut: TypeAlias = tuple[slice, int, int]

EVERYTHING = slice(None)
_BASIC = (int, np.integer, Element, EllipsisType, type(None))


def checked(key: Key) -> tuple[_Part, ...]:
    """Return a key as a tuple, if it is basic: ints, slices, None and an ellipsis."""
    parts = key if isinstance(key, tuple) else (key,)
    for part in parts:
        if type(part) is slice:
            if hasattr(type(part.stop), "__len__") and getattr(part.stop, "shape", None) != ():
                raise TypeError(
                    f"a slice cannot stop at {described(part.stop)}; with a Tensor for index, read "
                    "t[dim:index] as the whole key, and write with scatter_(t, dim, index, src)"
                )
        elif not isinstance(part, _BASIC) or type(part) is bool:
            raise TypeError(
                f"a Tensor takes ints and slices as indices, not {described(part)}; "
                "index tensor.numpy() instead"
            )
    return parts


def window(starts: Sequence[int], sizes: Sequence[int]) -> tuple[Any, ...]:
    """Return NumPy's key for as much of a window as lies within an array."""
    return (*map(slice, starts, map(operator.add, starts, sizes)), ...)


def window_at(key: Key, sizes: Sequence[int]) -> tuple[slice, ...] | None:
    """Return `window` at the starts of a key, if that has the usual form `a:, b:`, from 0 up."""
    if type(key) is not tuple or len(key) != len(sizes):
        return None
    parts: tuple[slice, ...] = ()
    for part in key:
        if type(part) is not slice or not (part.stop is part.step is None):
            return None
        if type(start := part.start) not in PYTHON_INTEGERS or (start := operator.index(start)) < 0:
            return None
        parts += (slice(start, start + sizes[len(parts)]),)
    return parts


def entries(parts: tuple[_Part, ...], rank: int) -> Entries:
    """Return a key with `:` for the axes that it leaves out."""
    named: list[int | slice | None] = []
    for part in parts:
        if part is not ...:
            named.append(part if part is None or type(part) is slice else int(part))
    if len(named) == len(parts) == rank and None not in named:
        return named
    missing = rank + named.count(None) - len(named)
    if missing < 0:
        raise IndexError(f"too many indices: {rank - missing} for a tensor of {rank} axes")
    if len(parts) > len(named) + 1:
        raise IndexError("an index can have only a single ellipsis ('...')")
    if missing:
        at = parts.index(...) if len(parts) > len(named) else len(named)
        named[at:at] = [EVERYTHING] * missing
    return named


def position(index: int, size: int) -> int:
    """Return an index that may count from the end as one that counts from the start."""
    if not -size <= index < size:
        raise IndexError(f"the index {index} is out of bounds for an axis of size {size}")
    return index % size


def clamped(entry: slice, size: int, held: int, valid: int) -> Cut:
    """Slice as NumPy does an axis of which `held` elements have memory and `valid` have data."""
    taken = range(size)[entry]
    valid_count, in_memory = _count_below(taken, valid), taken[: _count_below(taken, held)]
    if not in_memory:
        return slice(0), len(taken), 0
    stop = in_memory.stop if in_memory.stop >= 0 else None
    return slice(in_memory.start, stop, in_memory.step), len(taken), valid_count


def _count_below(taken: range, length: int) -> int:
    if taken.step > 0:
        return len(range(taken.start, min(taken.stop, length), taken.step))
    if taken and taken[-1] < length <= taken[0]:
        raise ParameterError(
            f"the step {taken.step} would put invalid elements before valid ones; "
            f"slice the axis to its first {length} elements beforehand"
        )
    return len(taken) if taken.start < length else 0


def overhanging(entry: slice, size: int, held: int, valid: int) -> Cut:
    """Slice as a kernel does: the window keeps its size where it passes the end of the axis."""
    first = start(entry, size)
    stop = size if entry.stop is None else _from_start(entry.stop, size)
    if stop < first:
        raise ParameterError(
            f"the slice {first}:{stop} of an axis of size {size} ends before it starts; "
            "give a stop of at least the start"
        )
    end = stop if stop < valid else valid
    return slice(first, stop), stop - first, end - first if end > first else 0


def start(entry: int | slice, size: int) -> int:
    """Return where an entry of a kernel's key starts."""
    if not isinstance(entry, slice):
        return _from_start(entry, size)
    if entry.step is not None and entry.step != 1:
        raise ParameterError(
            f"a kernel cannot slice with the step {entry.step}; reshape or gather instead"
        )
    return 0 if entry.start is None else _from_start(entry.start, size)


def _from_start(bound: object, size: int) -> int:
    number = integer("a slice's bound", bound)
    if number < -size:
        raise ParameterError(f"{number} lies before an axis of size {size}; use {-size} or more")
    return number + size if number < 0 else number
