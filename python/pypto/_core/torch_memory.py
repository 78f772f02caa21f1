"""A torch tensor's memory as an array, for the length of one call. Importing this imports torch.

`Tensor.numpy()` would do, but it makes the storage unresizable for good, and takes about as long
as a small selection.
"""

import ctypes
import math
import sys
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch._C import (
    _are_functorch_transforms_active,
    _is_torch_function_mode_enabled,
    _len_torch_dispatch_stack,
)
from torch.autograd import forward_ad
from torch.compiler import is_dynamo_compiling

from .arrays import NUMPY_DTYPES, Array, unsupported
from .enums import DataType
from .torch_kinds import check_unquantized, in_memory

TORCH_DTYPES: dict[DataType, torch.dtype] = {
    data_type: getattr(torch, dtype.name) for data_type, dtype in NUMPY_DTYPES.items()
}
_AS_NUMPY = {TORCH_DTYPES[data_type]: dtype for data_type, dtype in NUMPY_DTYPES.items()}
_PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)
_STRIDED = torch.strided

_core: Any = torch._C
_is_tracing = _core._is_tracing
# The allocator of Inductor's generated code: torch.empty in a third of the time.
empty_strided = _core._dynamo.guards._empty_strided_cpu


class _Memory(ctypes.Array[ctypes.c_char]):
    """The bytes from an address on, and the storage that keeps them alive."""

    __slots__ = ("owner",)
    _type_ = ctypes.c_char
    _length_ = sys.maxsize
    owner: object


_memory_at = _Memory.from_address
_array: Callable[..., Array] = np.ndarray


def is_plain(value: Any) -> bool:
    """Report whether a value is an ordinary dense CPU tensor in ordinary eager code.

    Only then does torch miss nothing if its dispatcher is skipped: no subclass, mode, tracer,
    compiler, transform or forward-mode derivative looks on. Reverse mode is left to the caller.
    """
    return (
        not is_dynamo_compiling()  # First, so that Dynamo reads no further.
        and type(value) in _PLAIN_TYPES
        and not _is_torch_function_mode_enabled()
        and not _len_torch_dispatch_stack()
        and not _are_functorch_transforms_active()
        and not _is_tracing()
        and forward_ad._current_level < 0
        and value.is_cpu
        and value.layout is _STRIDED
        and not (value.is_nested or value.is_neg())
    )


def numpy_dtype(dtype: torch.dtype) -> np.dtype[Any]:
    """Return NumPy's name for a dtype, or refuse it."""
    if dtype not in _AS_NUMPY:
        check_unquantized(dtype)
        raise unsupported(dtype)
    return _AS_NUMPY[dtype]


def borrow(tensor: torch.Tensor) -> Array:
    """Return a writable array over a CPU tensor's memory, or refuse the tensor.

    The array keeps the storage alive but dangles once that is resized, so it must not outlast the
    call that was given the tensor.
    """
    # A storage without memory has the address 0.
    if not is_plain(tensor) or tensor.data_ptr() == tensor.storage_offset() * tensor.itemsize:
        tensor = in_memory(tensor)
    dtype, memory = numpy_dtype(tensor.dtype), _memory_at(tensor.data_ptr())
    memory.owner = tensor.untyped_storage()
    if tensor.is_contiguous():
        return _array(tensor.shape, dtype, memory)
    strides = [stride * dtype.itemsize for stride in tensor.stride()]
    return _array(tensor.shape, dtype, memory, 0, strides)


@lru_cache(256)
def row_major_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Return the strides of a contiguous tensor, in elements."""
    return tuple(math.prod(filter(None, shape[axis + 1 :])) for axis in range(len(shape)))
