"""What the whole jobs share on their way to Go."""

from __future__ import annotations

from functools import cache
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

from .._core import arrays
from .._core.arrays import Array
from .._core.enums import DataType
from .._core.errors import DTypeError, ParameterError
from ._operands import as_array

INT64 = DataType.DT_INT64
# The type of the arithmetic on each type of logits.
_WIDENED = {
    **dict.fromkeys((DataType.DT_FP16, DataType.DT_BF16, DataType.DT_FP32), DataType.DT_FP32),
    DataType.DT_DOUBLE: DataType.DT_DOUBLE,
}


# Where an input is and its layout, as Go takes them, and then its type and its shape. The first
# two are a private array and 0, or a tensor's address and a vector of its shape and strides.
Operand: TypeAlias = tuple[Any, Any, DataType, tuple[int, ...]]


@cache
def tensors() -> ModuleType:
    """Return the module for torch. An import statement would add a microsecond to each call."""
    from . import _job_tensors

    return _job_tensors


def operand(name: str, value: object, is_torch: bool, plain: bool = False) -> Operand:
    """Return an input as Go reads it, during this call. `plain` vouches for `is_plain`."""
    found: Operand | None = tensors().by_address(value, plain) if is_torch else None
    if found:
        return found
    data, element = arrays.readable(as_array(name, value))
    return data, 0, element, data.shape


def widened(logits: DataType) -> DataType:
    """Return the type of the numbers that are made from logits."""
    if logits not in _WIDENED:
        raise DTypeError(
            f"logits has the dtype {arrays.NUMPY_DTYPES[logits]}; convert it to float32"
        )
    return _WIDENED[logits]


def outputs(
    as_torch: bool, shape: tuple[int, ...], first: DataType, second: DataType
) -> tuple[tuple[Any, Any], Any, Any]:
    """Return two new results, and each as Go takes it: an array as it is, a tensor by address."""
    if as_torch:
        made: tuple[Any, int, int] = tensors().outputs(shape, first, second)
        return made
    a, b = np.empty(shape, arrays.NUMPY_DTYPES[first]), np.empty(shape, arrays.NUMPY_DTYPES[second])
    return (a, b), a, b


def reals(name: str, value: object, element: DataType) -> Array:
    """Return numbers as a contiguous copy, of a type of floats."""
    array = as_array(name, value)
    if array.dtype.kind not in "fiu" and array.dtype != arrays.NUMPY_DTYPES[DataType.DT_BF16]:
        raise DTypeError(f"{name} has the dtype {array.dtype}; use real numbers")
    return array.astype(arrays.NUMPY_DTYPES[element], order="C")


def integers(name: str, value: object) -> Array:
    """Return integers as a contiguous int64 copy, which no thread can change behind Go's checks."""
    array = as_array(name, value)
    if array.dtype.kind not in "iu" and array.size:  # An empty list is read as floats.
        raise DTypeError(f"{name} has the dtype {array.dtype}; use integers")
    if array.dtype.kind == "u" and (greatest := int(array.max(initial=0))) >= 2**63:
        raise ParameterError(f"{name} holds {greatest}; use numbers below 2**63")
    return array.astype(np.int64, order="C")
