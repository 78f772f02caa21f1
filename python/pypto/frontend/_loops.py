"""A kernel's loops, each of whose iterations starts with the same tile."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import SupportsIndex, TypeVar

from .._core import arguments, settings
from .._core.errors import ParameterError
from .._core.scalars import SymbolicScalar, integer_or_bool, symbolic

_Item = TypeVar("_Item")


def loop(*bounds: SupportsIndex, **hints: object) -> Iterator[SymbolicScalar]:
    """Count as `range(*bounds)` does. A bound may be a bool, and keywords have no effect."""
    return _restoring_tile(map(symbolic, _range("loop", bounds, hints)))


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
    for factor in factors:
        while len(indices) >= factor:
            yield symbolic(indices[0]), factor
            indices = indices[factor:]


def _restoring_tile(items: Iterable[_Item]) -> Iterator[_Item]:
    tile = settings.current().tile
    for item in items:
        yield item
        # Not in a `finally`, which for an abandoned loop would run late, over someone else's tile.
        if settings.current().tile != tile:
            settings.set_vec_tile_shapes(*tile)
