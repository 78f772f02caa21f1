"""What the operations accept: tensors of certain dtypes, scalars, axes and valid shapes."""

from __future__ import annotations

import functools
import math
from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np

from .._core import arguments, scalars
from .._core.arrays import NUMPY_DTYPES
from .._core.enums import FRACTIONAL_DTYPES, DataType
from .._core.errors import DTypeError, ParameterError
from .._core.scalars import FRACTIONAL, Element, unboxed
from .._tensor import Tensor, plain
from .._tensor.views import per_axis
from .numerics import converted

Scalar: TypeAlias = "float | np.number[Any] | Element"

FLOATS = (DataType.DT_FP32, DataType.DT_FP16, DataType.DT_BF16)
NUMBERS = (*FLOATS, DataType.DT_INT16, DataType.DT_INT32)
ANY_DTYPE = frozenset(DataType)

_BOOLS = (bool, np.bool_)
_NUMERIC = (int, *FRACTIONAL, np.integer)


def tensor(operation: str, value: object, dtypes: Collection[DataType] = ANY_DTYPE) -> Tensor:
    """Return an operand that has to be a Tensor of one of these dtypes."""
    if not isinstance(value, Tensor):
        raise TypeError(
            f"{operation} takes a Tensor, not {arguments.described(value)}; wrap data with "
            "from_numpy or from_torch, or annotate the kernel's parameter with pypto.Tensor"
        )
    if value._dtype not in dtypes:
        raise DTypeError(
            f"{operation} takes {', '.join(dtype.name for dtype in dtypes)}, "
            f"not {value._dtype.name}; convert the tensor with pypto.cast"
        )
    return value


def like(operation: str, value: object, dtype: DataType) -> Tensor:
    """Return a further operand, a Tensor of that dtype or a scalar, as a Tensor."""
    if isinstance(value, Tensor):
        if value._dtype is not dtype:
            raise DTypeError(
                f"{operation} got {dtype.name} and {value._dtype.name}, and promotes neither; "
                "convert one with pypto.cast"
            )
        return value
    if dtype not in FRACTIONAL_DTYPES and isinstance(unboxed(value), FRACTIONAL):
        raise DTypeError(
            f"{operation} got the float {value} for a tensor of {dtype.name}; "
            "pass an int, or convert the tensor with pypto.cast"
        )
    return scalar(operation, value, dtype)


def scalar(operation: str, value: Any, dtype: DataType) -> Tensor:
    """Return a number, converted as `cast` would, as a shared, read-only Tensor of no axes."""
    if type(value) is not float:
        value = _number(operation, unboxed(value), dtype)
    return _constant(value, dtype, not value and math.copysign(1, value) < 0)


def _number(operation: str, value: Any, dtype: DataType) -> Any:
    if isinstance(value, _BOOLS):
        if dtype is not DataType.DT_BOOL:
            raise TypeError(f"{operation} takes a number, not the bool {value}; pass int(value)")
    elif not isinstance(value, _NUMERIC):
        raise TypeError(
            f"{operation} takes a scalar or a Tensor, not {arguments.described(value)}; wrap "
            "data with from_numpy or from_torch, or annotate the kernel's parameter"
        )
    return value


@functools.lru_cache(256, typed=True)
def _constant(value: Any, dtype: DataType, is_minus_zero: bool) -> Tensor:
    """Convert a number once. The last argument only keeps -0.0 apart from 0.0, which it equals."""
    number = _within_64_bits(int(value), dtype) if isinstance(value, int) else value
    constant = converted(np.array(number), NUMPY_DTYPES[dtype])
    constant.flags.writeable = False
    return plain(constant, dtype)


def _within_64_bits(number: int, dtype: DataType) -> float:
    """Return a number that NumPy can hold, and that converts to the dtype as this one does."""
    if -(2**63) <= number < 2**64:
        return number
    if dtype not in FRACTIONAL_DTYPES:
        return 1 if dtype is DataType.DT_BOOL else number % 2**64
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def axis(operation: str, dim: object, rank: int) -> int:
    """Return `dim`, which may count from the end, as one of so many axes."""
    if type(dim) is int and -rank <= dim < rank:
        return dim % rank
    number = arguments.integer("dim", dim)
    if not -rank <= number < rank:
        way_out = f"use {-rank} to {rank - 1}" if rank else "unsqueeze the tensor first"
        raise ParameterError(f"{operation} has no axis dim={number} among {rank}; {way_out}")
    return number % rank


def valid_lengths(operation: str, valid_shape: object, shape: tuple[int, ...]) -> tuple[int, ...]:
    """Return the valid shape that is asked of a result of that shape: by default, all of it."""
    if valid_shape is None or scalars.integers("valid_shape", valid_shape) == shape:
        return shape
    valid = per_axis("valid_shape", valid_shape, len(shape))
    if any(map(int.__gt__, valid, shape)):
        raise ParameterError(
            f"{operation}'s valid_shape={list(valid)} exceeds its shape; use at most {list(shape)}"
        )
    return valid
