"""What follows from a call's shapes and options alone, worked out once for all calls like it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from .._core import arrays
from .._core.arrays import NUMPY_DTYPES, Array
from .._core.bridge import vector
from ._options import Fields, Options

# A program uses few shapes, and a small call costs less than this work does.
REMEMBERED_REQUESTS = 1024
# Indices of either type reach every element of an axis this long.
_INT32_AXIS = 2**31


def result_shape(shape: Sequence[int], dtype: np.dtype[Any], options: Fields) -> tuple[int, ...]:
    """Return the shape of the results, or have Go refuse a call that can have none."""
    k, dim, result = options[0], options[1], [*shape]
    if not (-len(shape) <= dim < len(shape) and 0 <= k <= shape[dim] <= _INT32_AXIS):
        Options(*options).checked(shape, dtype)
    if shape:
        result[dim] = k
    return tuple(result)


@lru_cache(REMEMBERED_REQUESTS)
def request_for(
    shape: tuple[int, ...], dtype: np.dtype[Any], options: Fields
) -> tuple[Array, tuple[int, ...], np.dtype[Any], np.dtype[Any]]:
    """Return the vector that tells Go of a call, and the results' shape and two dtypes."""
    element = arrays.data_type_of(dtype)
    result = result_shape(shape, dtype, options)
    value, index = NUMPY_DTYPES[element], NUMPY_DTYPES[options[-1]]
    arrays.check_size(result, value if value.itemsize > index.itemsize else index)
    k = options[0] if shape else 1  # As in torch, a scalar is its own result even for k = 0.
    return vector((element, k, *options[1:])), result, value, index
