"""The tensors that operations return: data in the valid corner, and a filler around it."""

from collections.abc import Sequence

from .._core import settings
from .._core.arrays import Array
from .._core.enums import DataType
from .memory import corner, poisoned, zeros
from .tensor import Tensor, framed, plain, shape_of, valid_part


def undefined(shape: Sequence[int], dtype: DataType) -> Array:
    """Return what stands for a device's leftover memory: zeros, or poison if that is asked for."""
    return poisoned(shape, dtype) if settings.current().poison else zeros(shape, dtype)


def blank(shape: Sequence[int], valid: Sequence[int], dtype: DataType) -> Tensor:
    """Return a result whose valid part the caller will write."""
    data = undefined(shape, dtype)
    return framed(data, dtype, data.shape, tuple(valid))


def result(values: Array, shape: tuple[int, ...], dtype: DataType) -> Tensor:
    """Return the result whose valid part is `values`, an array that nobody else holds."""
    valid = values.shape
    return plain(values, dtype) if valid == shape else filled(shape, valid, dtype, values)


def filled(
    shape: tuple[int, ...], valid: tuple[int, ...], dtype: DataType, values: Array
) -> Tensor:
    """Return the result whose valid part is a copy of `values`, broadcast."""
    if valid == shape:
        data = zeros(shape, dtype)
        data[...] = values
        return plain(data, dtype)
    tensor = blank(shape, valid, dtype)
    valid_part(tensor)[...] = values
    return tensor


def padded(tensor: Tensor) -> Array:
    """Return a row-major copy of the declared shape, with the filler where nothing is valid."""
    values, shape = valid_part(tensor), shape_of(tensor)
    if values.shape == shape:
        return values.copy()
    data = undefined(shape, tensor._dtype)
    corner(data, values.shape)[...] = values
    return data
