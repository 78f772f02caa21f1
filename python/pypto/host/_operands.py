"""The way in and out of every host call: any input as an array, and results of its kind."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._core import arrays, containers
from .._core.arrays import Array
from .._core.enums import DataType
from .._tensor import Tensor, valid_part


def as_array(name: str, value: object) -> Array:
    """Return a plain array that nobody else holds, for use during this call only.

    It shares memory, whatever the layout; `arrays.readable` makes it one that Go can read.
    """
    if isinstance(value, Tensor):
        return valid_part(value).view()
    return containers.to_array(name, value)


def empty(like: object, shape: tuple[int, ...], data_type: DataType) -> tuple[Any, Array]:
    """Return a result of the input's kind, torch's or NumPy's, and the array that Go fills."""
    if arrays.is_torch(like):
        result: tuple[Any, Array] = containers.torch_memory().empty(shape, data_type)
        return result
    array = np.empty(shape, arrays.NUMPY_DTYPES[data_type])
    return array, array
