"""Checks of arguments' Python types. Their values are for Go to judge."""

import enum
import operator
import reprlib
from collections.abc import Collection, Sequence
from typing import Any, TypeVar

import numpy as np

from .errors import ParameterError

_Enum = TypeVar("_Enum", bound=enum.Enum)
_BOOLS = (bool, np.bool_)


class Logical(int):
    """An int whose comparisons give its own 0 and 1, which therefore pass for bools."""


def described(value: object) -> str:
    """Return a value's type and a short form of it, for a message."""
    if isinstance(value, int) and value.bit_length() > 256:
        return f"an integer of {value.bit_length()} bits"
    try:
        return f"{type(value).__name__} {reprlib.repr(value)}"
    except ValueError:  # It holds an integer too long to print.
        return type(value).__name__


def integer(name: str, value: Any) -> int:
    """Return a Python or NumPy integer as an int that Go can take."""
    number: int = value
    if type(value) is not int:
        try:
            if type(value) in _BOOLS:
                raise TypeError
            number = operator.index(value)
        except TypeError:
            raise TypeError(f"{name} must be an int, not {described(value)}") from None
    if number.bit_length() > 63 and number != -(2**63):
        raise ParameterError(f"{name} is out of range: {described(number)}; use a smaller number")
    return number


def integers(name: str, values: object) -> list[int]:
    """Return a list or tuple of integers as a list of ints."""
    if not isinstance(values, Sequence) or isinstance(values, str | bytes):
        raise TypeError(f"{name} must be a list of ints, not {described(values)}")
    return [integer(f"each entry of {name}", value) for value in values]


def real(name: str, value: Any) -> float:
    """Return a Python or NumPy number, but no bool, as a float."""
    if isinstance(value, np.ndarray) and not value.ndim:  # Dynamo's form of a NumPy number.
        value = value.item()
    if isinstance(value, _BOOLS) or not isinstance(value, (int, float, np.integer, np.floating)):
        raise TypeError(f"{name} must be a number, not {described(value)}")
    return float(integer(name, value) if isinstance(value, int) else value)


def boolean(name: str, value: object) -> bool:
    """Return a Python or NumPy bool as a bool."""
    if value is True or value is False:
        return value
    if not isinstance(value, _BOOLS) and not (isinstance(value, Logical) and value in (0, 1)):
        raise TypeError(f"{name} must be True or False, not {described(value)}")
    return bool(value)


def text(name: str, value: object) -> str:
    """Return a str."""
    if not isinstance(value, str):
        raise TypeError(f"{name} must be a str, not {described(value)}")
    return value


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    """Return a string that is among the choices."""
    if (word := text(name, value)) not in choices:
        raise ParameterError(f"{name}={word!r} is unknown; use {' or '.join(map(repr, choices))}")
    return word


def member(name: str, value: object, kind: type[_Enum]) -> _Enum:
    """Return a member of an enumeration."""
    if not isinstance(value, kind):
        choices = ", ".join(map(str, kind))
        raise TypeError(f"{name} must be one of {choices}, not {described(value)}")
    return value
