"""The arrays beneath tensors."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core import arrays
from .._core.arrays import Array
from .._core.enums import DataType
from .._core.errors import ParameterError

MOST_AXES = 32  # The limit of NumPy 1.


def corner(array: Array, shape: Sequence[int]) -> Array:
    """Return the view of the first `shape` elements."""
    part: Array = array[_corner_key(*shape)]
    return part


@functools.lru_cache(256)  # Making the slices costs more than applying them.
def _corner_key(*shape: int) -> tuple[Any, ...]:
    return (*map(slice, shape), ...)  # The ellipsis keeps a 0-d array an array.


def zeros(shape: Sequence[int], dtype: DataType) -> Array:
    """Return an array of zeros, or raise an error that names the shape."""
    element = arrays.NUMPY_DTYPES[dtype]
    if len(shape) > MOST_AXES:
        raise ParameterError(
            f"no array can have the shape {list(shape)}; use at most {MOST_AXES} axes"
        )
    try:
        return np.zeros(shape, element)
    except ValueError:
        if min(shape) < 0:
            raise ParameterError(
                f"the shape {list(shape)} has a negative size; use sizes from 0 up"
            ) from None
        arrays.check_size(shape, element)
        raise


def poisoned(shape: Sequence[int], dtype: DataType) -> Array:
    """Return an array that exposes a read of undefined memory: NaN, or the largest there is."""
    array = zeros(shape, dtype)
    array[...] = np.iinfo(array.dtype).max if array.dtype.kind in "iu" else np.nan
    return array
