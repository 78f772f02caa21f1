"""A kernel's scalars: integers whose arithmetic is the device's."""

from __future__ import annotations

import builtins
import operator
from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy as np

from . import arguments

_INTEGERS = (int, np.integer)


def _quotient(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _remainder(a: int, b: int) -> int:
    return a - b * _quotient(a, b)


def _both_ways(compute: Callable[[int, int], int]) -> tuple[Any, Any]:
    """Return an operator and its reflection. They leave a float or a Tensor to its own."""

    def forward(self: int, other: object) -> Any:
        if isinstance(other, _INTEGERS):
            return int.__new__(SymbolicScalar, compute(operator.index(self), operator.index(other)))
        return NotImplemented

    def reflected(self: int, other: object) -> Any:
        return (
            forward(operator.index(other), self) if isinstance(other, _INTEGERS) else NotImplemented
        )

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
    return int.__new__(SymbolicScalar, value)


_PYTHON_INTEGERS = frozenset({int, SymbolicScalar})


def integer_or_bool(name: str, value: object) -> int:
    """Return an integer or a bool as a plain int."""
    if isinstance(value, (int, np.integer, np.bool_)):
        return int(value)
    return arguments.integer(name, value)


def integers(name: str, values: object) -> tuple[int, ...]:
    """Return `arguments.integers` as a tuple, quickly for what kernels pass in their loops."""
    if type(values) is list or type(values) is tuple:
        for value in values:
            if type(value) not in _PYTHON_INTEGERS or value.bit_length() > 63:
                break
        else:
            return tuple(map(operator.index, values))
    return tuple(arguments.integers(name, values))


def _operand(value: Any) -> int:
    if type(value) in _PYTHON_INTEGERS or isinstance(value, np.integer):
        return int(value)
    raise TypeError(
        f"min and max take ints, not {arguments.described(value)}; "
        "reduce a tensor with amin or amax, and compare floats with Python's min or max"
    )


def min(a: SupportsIndex, b: SupportsIndex) -> SymbolicScalar:
    """Return the smaller of two ints. `amin` reduces a tensor."""
    return symbolic(builtins.min(_operand(a), _operand(b)))


def max(a: SupportsIndex, b: SupportsIndex) -> SymbolicScalar:
    """Return the larger of two ints. `amax` reduces a tensor."""
    return symbolic(builtins.max(_operand(a), _operand(b)))
