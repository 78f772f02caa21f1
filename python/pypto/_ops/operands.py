"""Inputs for Go to read, and outputs for it to fill."""

import numpy as np

from .._core.arrays import NUMPY_DTYPES, check_size, is_torch
from .._core.containers import to_array
from .._core.enums import DataType
from .._tensor import Tensor, blank


def borrowed(value: object, name: str = "input") -> object:
    """Return a torch tensor as an array that must not outlast the call, and all else as it is."""
    return value if type(value) is np.ndarray or not is_torch(value) else to_array(name, value)


def output(shape: tuple[int, ...], valid: tuple[int, ...], dtype: DataType) -> Tensor:
    """Return a tensor whose valid part is yet to be written."""
    if shape != valid:
        return blank(shape, valid, dtype)
    tensor = object.__new__(Tensor)
    try:
        tensor._data = np.empty(shape, NUMPY_DTYPES[dtype])
    except ValueError:
        check_size(shape, NUMPY_DTYPES[dtype])
        raise
    tensor._dtype, tensor._frame, tensor.name = dtype, None, ""
    return tensor
