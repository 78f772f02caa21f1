"""The operations that make a tensor from scalars."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core import arguments, scalars
from .._core.arrays import NUMPY_DTYPES, check_size
from .._core.enums import DataType
from .._core.errors import ParameterError
from .._tensor import Tensor, plain
from .._tensor.results import filled
from . import accept
from .accept import Scalar
from .numerics import converted


def full(
    size: Sequence[int],
    fill_value: Scalar,
    dtype: DataType,
    *,
    valid_shape: Sequence[int] | None = None,
) -> Tensor:
    """Return a tensor whose valid part is `fill_value`, converted as `cast` would."""
    shape = scalars.integers("size", size)
    value = accept.scalar("full", fill_value, arguments.member("dtype", dtype, DataType))
    return filled(shape, accept.valid_lengths("full", valid_shape, shape), dtype, value._data)


def zeros(*size: int | Sequence[int], dtype: DataType | None = None) -> Tensor:
    """Return zeros, by default of DT_FP32. The sizes come loose or in a list."""
    return _uniform(size, 0, dtype)


def ones(*size: int | Sequence[int], dtype: DataType | None = None) -> Tensor:
    """Return ones, by default of DT_FP32. The sizes come loose or in a list."""
    return _uniform(size, 1, dtype)


def _uniform(size: tuple[Any, ...], value: int, dtype: DataType | None) -> Tensor:
    if size and isinstance(size[-1], DataType):  # It is an int, and would pass for a size.
        raise TypeError(f"the sizes end in {size[-1]}; pass that by keyword, as dtype=")
    shape = size[0] if len(size) == 1 and isinstance(size[0], Sequence) else size
    return full(shape, value, DataType.DT_FP32 if dtype is None else dtype)


def arange(start: Scalar | None = None, end: Scalar | None = None, step: Scalar = 1) -> Tensor:
    """Count from `start`, by default 0, to before `end`: in DT_FP32 if any is a float.

    Ints give DT_INT32. As in `range`, a single argument is the end.
    """
    given = (0, start, step) if end is None else (0 if start is None else start, end, step)
    first, last, stride = bounds = tuple(map(_bound, given))
    steps = (last - first) / stride if stride else 0
    if not 0 < steps < math.inf:
        raise ParameterError(
            f"arange{bounds} is empty or endless; give a step that leads from the start to the end"
        )
    dtype = DataType.DT_FP32 if float in map(type, bounds) else DataType.DT_INT32
    check_size([math.ceil(steps)], np.dtype(np.int64))
    return plain(
        converted(first + stride * np.arange(math.ceil(steps)), NUMPY_DTYPES[dtype]), dtype
    )


def _bound(given: object) -> float:
    value = scalars.unboxed(given)
    if isinstance(value, scalars.FRACTIONAL):
        return float(value)
    number = arguments.integer("a bound of arange that is no float", value)
    if not -(2**31) <= number < 2**31:
        raise ParameterError(f"arange got {number}, which DT_INT32 cannot hold; pass a float")
    return number
