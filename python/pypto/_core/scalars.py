"""A kernel's scalars: integers whose arithmetic is the device's."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy as np

from . import arguments

_INTEGERS = (int, np.integer)
_new, _plain = int.__new__, operator.index


def _quotient(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _remainder(a: int, b: int) -> int:
    return a - b * _quotient(a, b)


def _both_ways(compute: Callable[[int, int], int]) -> tuple[Any, Any]:
    """Return an operator and its reflection. They leave a float or a Tensor to its own."""

    def forward(self: int, other: object) -> Any:
        if isinstance(other, _INTEGERS):
            return _new(SymbolicScalar, compute(_plain(self), _plain(other)))
        return NotImplemented

    def reflected(self: int, other: object) -> Any:
        return forward(_plain(other), self) if isinstance(other, _INTEGERS) else NotImplemented

    return forward, reflected


class SymbolicScalar(int):
    """An int whose `/`, `//` and `%` truncate toward zero, as in C."""

    __slots__ = ()
    __module__ = "pypto"

    def __new__(cls, value: SupportsIndex | np.bool_) -> SymbolicScalar:
        return super().__new__(cls, integer_or_bool("a SymbolicScalar's value", value))

    __add__, __radd__ = _both_ways(operator.add)
    __sub__, __rsub__ = _both_ways(operator.sub)
    __mul__, __rmul__ = _both_ways(operator.mul)
    __floordiv__, __rfloordiv__ = _both_ways(_quotient)
    __truediv__, __rtruediv__ = _both_ways(_quotient)
    __mod__, __rmod__ = _both_ways(_remainder)

    def __divmod__(self, other: int) -> tuple[int, int]:
        return self // other, self % other

    def __rdivmod__(self, other: int) -> tuple[int, int]:
        return other // self, other % self

    def __neg__(self) -> SymbolicScalar:
        return symbolic(-int(self))

    def min(self, x: SupportsIndex) -> SymbolicScalar:
        """Return the smaller of the two."""
        return min(self, x)

    def max(self, x: SupportsIndex) -> SymbolicScalar:
        """Return the larger of the two."""
        return max(self, x)


def symbolic(value: SupportsIndex) -> SymbolicScalar:
    """Return a value that is known to be an integer as a SymbolicScalar."""
    return _new(SymbolicScalar, value)


_PYTHON_INTEGERS = frozenset({int, SymbolicScalar})


def integer_or_bool(name: str, value: object) -> int:
    """Return an integer or a bool as a plain int."""
    if isinstance(value, (int, np.integer, np.bool_)):
        return int(value)
    return arguments.integer(name, value)


def integers(name: str, values: object) -> tuple[int, ...]:
    """Return `arguments.integers` as a tuple, quickly for what kernels pass in their loops."""
    if type(values) is list or type(values) is tuple:
        try:
            return _python_integers(*values)
        except TypeError:
            pass
    return tuple(arguments.integers(name, values))


@functools.lru_cache(256, typed=True)
def _python_integers(*values: Any) -> tuple[int, ...]:
    for value in values:
        if type(value) not in _PYTHON_INTEGERS or value.bit_length() > 63:
            raise TypeError  # Which also keeps a mutable one out of the cache.
    return tuple(map(_plain, values))


def _ordered(a: Any, b: Any) -> tuple[int, int]:
    for value in (a, b):
        if type(value) not in _PYTHON_INTEGERS and not isinstance(value, np.integer):
            raise TypeError(
                f"min and max take ints, not {arguments.described(value)}; "
                "reduce a tensor with amin or amax, and compare floats with Python's min or max"
            )
    a, b = _plain(a), _plain(b)
    return (a, b) if a < b else (b, a)


def min(a: SupportsIndex, b: SupportsIndex) -> SymbolicScalar:
    """Return the smaller of two ints. `amin` reduces a tensor."""
    return _new(SymbolicScalar, _ordered(a, b)[0])


def max(a: SupportsIndex, b: SupportsIndex) -> SymbolicScalar:
    """Return the larger of two ints. `amax` reduces a tensor."""
    return _new(SymbolicScalar, _ordered(a, b)[1])
