"""A kernel's branches and loops. Each iteration starts with the same tile."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import SupportsIndex, TypeVar

from .._core import arguments, settings
from .._core.errors import ParameterError
from .._core.scalars import SymbolicScalar, integer_or_bool, symbolic

_Item = TypeVar("_Item")


def loop(*bounds: SupportsIndex, **hints: object) -> Iterator[SymbolicScalar]:
    """Count as `range(*bounds)` does. A bound may be a bool, and keywords have no effect."""
    indices = _range("loop", bounds, hints)
    return _restoring_tile(_index(value, 1, indices) for value in indices)


def loop_unroll(
    *bounds: SupportsIndex, unroll_list: Iterable[int] = (1,), **hints: object
) -> Iterator[tuple[SymbolicScalar, int]]:
    """Cover `range(*bounds)` with `(index, factor)`, taking the largest factor that still fits."""
    indices = _range("loop_unroll", bounds, hints)
    if not isinstance(unroll_list, Iterable):
        raise TypeError(f"unroll_list must be ints, not {arguments.described(unroll_list)}")
    factors = sorted({1, *(integer_or_bool("a factor", f) for f in unroll_list)}, reverse=True)
    if factors[-1] < 1:
        raise ParameterError(f"unroll_list holds {factors[-1]}; use factors from 1 up")
    return _restoring_tile(_unrolled(indices, factors))


def _range(name: str, bounds: tuple[object, ...], hints: dict[str, object]) -> range:
    named = [keyword for keyword in ("start", "stop", "step") if keyword in hints]
    if named or not 1 <= len(bounds) <= 3:
        given = f"{named[0]}= by keyword" if named else f"{len(bounds)} bounds"
        raise TypeError(f"{name} takes ([start,] stop[, step]) by position, not {given}")
    numbers = [integer_or_bool(f"a bound of {name}", bound) for bound in bounds]
    if numbers[2:] == [0]:
        raise ParameterError(f"{name} has the step 0; use a positive or a negative one")
    return range(*numbers)


def _unrolled(indices: range, factors: list[int]) -> Iterator[tuple[SymbolicScalar, int]]:
    left = indices
    for factor in factors:
        while len(left) >= factor:
            yield _index(left[0], factor, indices), factor
            left = left[factor:]


def _index(value: int, factor: int, indices: range) -> SymbolicScalar:
    index = symbolic(value)
    index._ends = value == indices.start, value + factor * indices.step not in indices
    return index


def _restoring_tile(items: Iterable[_Item]) -> Iterator[_Item]:
    tile = settings.current().tile
    for item in items:
        yield item
        # Not in a `finally`, which for an abandoned loop would run late, over someone else's tile.
        if settings.current().tile != tile:
            settings.set_vec_tile_shapes(*tile)


def is_loop_begin(scalar: int) -> SymbolicScalar:
    """Return 1 for the first index that a loop yields, and 0 for its others."""
    return symbolic(_ends("is_loop_begin", scalar)[0])


def is_loop_end(scalar: int) -> SymbolicScalar:
    """Return 1 for the last index that a loop yields, and 0 for its others."""
    return symbolic(_ends("is_loop_end", scalar)[1])


def _ends(name: str, value: object) -> tuple[bool, bool]:
    if isinstance(value, SymbolicScalar) and hasattr(value, "_ends"):
        return value._ends
    raise (ParameterError if isinstance(value, int) else TypeError)(
        f"{name} got {arguments.described(value)}, which no loop yielded; "
        "pass the index of pypto.loop or pypto.loop_unroll itself"
    )


def cond(scalar: SupportsIndex, file: str | None = None, lineno: int | None = None) -> bool:
    """Return the truth of an int, for `if`. `file` and `lineno` have no effect."""
    return bool(integer_or_bool("cond's scalar", scalar))
