"""A torch tensor's memory as an array, for the length of one call. Importing this imports torch.

`Tensor.numpy()` would do, but it makes the storage unresizable for good, and takes about as long
as a small selection.
"""

import ctypes
import math
import sys
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
import torch
from torch import is_grad_enabled as is_grad_enabled

from .arrays import NUMPY_DTYPES, Array, unsupported
from .enums import DataType
from .torch_kinds import check_unquantized, in_memory
from .torch_private import plain_checks, private

TORCH_DTYPES: dict[DataType, torch.dtype] = {
    data_type: getattr(torch, dtype.name) for data_type, dtype in NUMPY_DTYPES.items()
}
_DATA_TYPES = {dtype: data_type for data_type, dtype in TORCH_DTYPES.items()}
is_eager, is_plain = plain_checks()


class _Memory(ctypes.Array[ctypes.c_char]):
    """The bytes from an address on, and the storage that keeps them alive."""

    __slots__ = ("owner",)
    _type_ = ctypes.c_char
    _length_ = sys.maxsize
    owner: object


_memory_at = _Memory.from_address
_array: Callable[..., Array] = np.ndarray


def data_type(dtype: torch.dtype) -> DataType:
    """Return our name for a dtype, or refuse it."""
    if dtype not in _DATA_TYPES:
        check_unquantized(dtype)
        raise unsupported(dtype)
    return _DATA_TYPES[dtype]


@lru_cache(1024)
def allocator(shape: tuple[int, ...], element: DataType) -> partial[torch.Tensor]:
    """Return a function that makes a new contiguous CPU tensor."""
    strides = tuple(math.prod(filter(None, shape[axis + 1 :])) for axis in range(len(shape)))
    return partial(private.empty_strided, tuple(shape), strides, TORCH_DTYPES[element])


def borrow(tensor: torch.Tensor) -> Array:
    """Return a writable array over a CPU tensor's memory, or refuse the tensor.

    The array keeps the storage alive but dangles once that is resized, so it must not outlast the
    call that was given the tensor.
    """
    if not (is_plain(tensor) and tensor.data_ptr()):
        tensor = in_memory(tensor)
    dtype, memory = NUMPY_DTYPES[data_type(tensor.dtype)], _memory_at(tensor.data_ptr())
    memory.owner = tensor.untyped_storage()
    if tensor.is_contiguous():
        return _array(tensor.shape, dtype, memory)
    strides = [stride * dtype.itemsize for stride in tensor.stride()]
    return _array(tensor.shape, dtype, memory, 0, strides)
