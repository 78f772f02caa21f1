"""A kernel's scalars: integers whose arithmetic is the device's, and typed constants."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, SupportsIndex

import ml_dtypes
import numpy as np

from . import arguments
from .absent import absent
from .enums import FRACTIONAL_DTYPES, DataType
from .errors import DTypeError

FRACTIONAL = (float, np.floating, ml_dtypes.bfloat16)
_WHOLE = (int, np.integer, np.bool_)
_new, _plain = int.__new__, operator.index


def _quotient(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _remainder(a: int, b: int) -> int:
    return a - b * _quotient(a, b)


def _both_ways(
    of_floats: Callable[[Any, Any], Any], of_ints: Callable[[int, int], int] | None = None
) -> tuple[Any, Any]:
    """Return an operator and its reflection. They leave an array or a Tensor to its own."""
    compute = of_ints or of_floats

    def forward(self: int, other: object) -> Any:
        if isinstance(other, _WHOLE):
            return _new(SymbolicScalar, compute(_plain(self), int(other)))
        if type(other) is Element:
            return forward(self, other.value)
        return of_floats(int(self), other) if isinstance(other, FRACTIONAL) else NotImplemented

    def reflected(self: int, other: object) -> Any:
        if isinstance(other, _WHOLE):
            return _new(SymbolicScalar, compute(int(other), int(self)))
        if type(other) is Element:
            return reflected(self, other.value)
        return of_floats(other, int(self)) if isinstance(other, FRACTIONAL) else NotImplemented

    return forward, reflected


def _comparison(compare: Callable[[Any, Any], Any]) -> Any:
    return _both_ways(lambda a, b: symbolic(bool(compare(a, b))), compare)[0]


class SymbolicScalar(arguments.Logical):
    """An int that divides as in C, toward zero, and whose `~`, `&` and `|` are logical."""

    __module__ = "pypto"
    __array_priority__ = -1.0  # NumPy's scalars then leave an operator to us; its arrays do not.

    _ends: tuple[bool, bool]  # Of an index that a loop yields: whether it is first, and last.

    def __new__(cls, value: SupportsIndex | np.bool_) -> SymbolicScalar:
        return super().__new__(cls, integer_or_bool("a SymbolicScalar's value", value))

    __add__, __radd__ = _both_ways(operator.add)
    __sub__, __rsub__ = _both_ways(operator.sub)
    __mul__, __rmul__ = _both_ways(operator.mul)
    __floordiv__, __rfloordiv__ = _both_ways(operator.floordiv, _quotient)
    __truediv__, __rtruediv__ = _both_ways(operator.truediv, _quotient)
    __mod__, __rmod__ = _both_ways(operator.mod, _remainder)
    __and__, __rand__ = _both_ways(operator.and_, lambda a, b: bool(a and b))
    __or__, __ror__ = _both_ways(operator.or_, lambda a, b: bool(a or b))
    __xor__, __rxor__ = _both_ways(operator.xor)  # As an int's, but `~` of it stays logical.
    __lt__, __le__, __eq__ = map(_comparison, (operator.lt, operator.le, operator.eq))
    __gt__, __ge__, __ne__ = map(_comparison, (operator.gt, operator.ge, operator.ne))
    __hash__ = int.__hash__

    def __divmod__(self, other: int) -> tuple[int, int]:
        return self // other, self % other

    def __rdivmod__(self, other: int) -> tuple[int, int]:
        return other // self, other % self

    def __neg__(self) -> SymbolicScalar:
        return symbolic(-int(self))

    def __pos__(self) -> SymbolicScalar:
        return self

    def __invert__(self) -> SymbolicScalar:
        return symbolic(not self)

    def min(self, x: SupportsIndex) -> SymbolicScalar:
        """Return the smaller of the two."""
        return min(self, x)

    def max(self, x: SupportsIndex) -> SymbolicScalar:
        """Return the larger of the two."""
        return max(self, x)

    def as_variable(self) -> None:
        """Accept a hint to PyPTO's compiler."""

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            raise absent("SymbolicScalar", name)


def symbolic(value: SupportsIndex) -> SymbolicScalar:
    """Return a value that is known to be an integer as a SymbolicScalar."""
    return _new(SymbolicScalar, value)


class Element:
    """A scalar with a dtype. Operations take it as they take its `value`."""

    __slots__ = ("dtype", "value")
    __module__ = "pypto"

    def __init__(self, dtype: DataType, data: float | np.number[Any]) -> None:
        self.dtype = arguments.member("dtype", dtype, DataType)
        if not isinstance(data, (*_WHOLE, *FRACTIONAL)):
            raise TypeError(f"Element takes a number, not {arguments.described(data)}")
        if dtype not in FRACTIONAL_DTYPES and not float(data).is_integer():
            raise DTypeError(f"an Element of {dtype.name} cannot hold {data}; pass an int")
        self.value: Any = float(data) if dtype in FRACTIONAL_DTYPES else int(data)

    def __index__(self) -> int:
        return _plain(self.value)

    def __float__(self) -> float:
        return float(self.value)

    def __eq__(self, other: object) -> Any:
        return self.value == unboxed(other)

    def __ne__(self, other: object) -> Any:  # The default would take the truth of a Tensor.
        return self.value != unboxed(other)

    def __hash__(self) -> int:
        return hash(self.value)

    def __bool__(self) -> bool:
        return bool(self.value)

    def __repr__(self) -> str:
        return f"Element({self.dtype}, {self.value})"


def unboxed(value: object) -> Any:
    """Return an Element's value, and anything else as it is."""
    return value.value if type(value) is Element else value


PYTHON_INTEGERS = frozenset({int, SymbolicScalar})


def integer_or_bool(name: str, value: object) -> int:
    """Return an integer or a bool as a plain int."""
    return int(value) if isinstance(value, _WHOLE) else arguments.integer(name, value)


def integers(name: str, values: object) -> tuple[int, ...]:
    """Return `arguments.integers` as a tuple, quickly for what kernels pass in their loops."""
    if type(values) is list or type(values) is tuple:
        try:
            return python_integers(*values)
        except TypeError:
            pass
    return tuple(arguments.integers(name, values))


@functools.lru_cache(256, typed=True)
def python_integers(*values: Any) -> tuple[int, ...]:
    """Return ints and SymbolicScalars as plain ints. Others raise TypeError, and are not cached."""
    for value in values:
        if type(value) not in PYTHON_INTEGERS or value.bit_length() > 63:
            raise TypeError
    return tuple(map(_plain, values))


# Valid lengths come from `min` and `max`. As the same objects, they find a cache's entry at once.
_interned = functools.lru_cache(256)(symbolic)


def _ordered(a: Any, b: Any) -> tuple[int, int]:
    for value in (a, b):
        if type(value) not in PYTHON_INTEGERS and not isinstance(value, np.integer | Element):
            raise TypeError(
                f"min and max take ints, not {arguments.described(value)}; reduce a tensor with "
                "amin or amax, compare two with minimum or maximum, and floats with Python's own"
            )
    a, b = _plain(a), _plain(b)
    return (a, b) if a < b else (b, a)


def min(a: SupportsIndex, b: SupportsIndex) -> SymbolicScalar:
    """Return the smaller of two ints. `amin` reduces a tensor."""
    return _interned(_ordered(a, b)[0])


def max(a: SupportsIndex, b: SupportsIndex) -> SymbolicScalar:
    """Return the larger of two ints. `amax` reduces a tensor."""
    return _interned(_ordered(a, b)[1])


def ceildiv(a: SupportsIndex, b: SupportsIndex) -> SymbolicScalar | int:
    """Return `a / b` of two ints, rounded up: a SymbolicScalar if either is one."""
    quotient = -(-arguments.integer("ceildiv's a", a) // arguments.integer("ceildiv's b", b))
    return symbolic(quotient) if SymbolicScalar in (type(a), type(b)) else quotient
