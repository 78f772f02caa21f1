"""A torch tensor's memory as an array, for the length of one call. Importing this imports torch.

`Tensor.numpy()` would do, but it makes the storage unresizable for good, and takes about as long
as a small selection.
"""

import ctypes
import math
import sys
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor as Tensor
from torch import is_grad_enabled as is_grad_enabled

from .arrays import NUMPY_DTYPES, Array, unsupported
from .enums import DataType
from .torch_kinds import check_unquantized, in_memory
from .torch_private import DUAL_LEVEL, PLAIN_KINDS, can_see_watchers, private

TORCH_DTYPES: dict[DataType, torch.dtype] = {
    data_type: getattr(torch, dtype.name) for data_type, dtype in NUMPY_DTYPES.items()
}
_DATA_TYPES = {dtype: data_type for data_type, dtype in TORCH_DTYPES.items()}

# A small call notices each look-up.
_has_function_mode, _count_dispatch_modes = private.has_function_mode, private.count_dispatch_modes
_is_transforming, _is_jit_tracing = private.is_transforming, private.is_jit_tracing
_is_neg, _offset, _has_storage = Tensor.is_neg, Tensor.storage_offset, private.has_storage
_is_compiling, _forward_ad = torch.compiler.is_dynamo_compiling, vars(torch.autograd.forward_ad)
if can_see_watchers():
    PLAIN_KINDS.update((Tensor, torch.nn.Parameter))


class _Memory(ctypes.Array[ctypes.c_char]):
    """The bytes from an address on, and the storage that keeps them alive."""

    __slots__ = ("owner",)
    _type_ = ctypes.c_char
    _length_ = sys.maxsize
    owner: object


_memory_at = _Memory.from_address
_array: Callable[..., Array] = np.ndarray


def is_eager(tensor: Tensor) -> bool:
    """Report whether a tensor of a plain kind is in ordinary eager code, and cannot be misread.

    Only then does torch miss nothing if its dispatcher is skipped: no mode, tracer, transform or
    forward-mode derivative looks on. Dynamo and reverse mode are left to the caller.
    """
    if (
        _has_function_mode()
        or _count_dispatch_modes()
        or _is_transforming()
        or _is_jit_tracing()
        or _forward_ad[DUAL_LEVEL] >= 0
        or _is_neg(tensor)
    ):
        return False
    if not (offset := _offset(tensor)):
        return True
    # A storage that was freed has the address 0, which an offset hides from the crossing.
    return not _has_storage(tensor) or tensor.data_ptr() != offset * tensor.itemsize


def is_plain(value: Any) -> bool:
    """Report whether a value is such a tensor, dense and on the CPU, so that Go can read it."""
    return (
        not _is_compiling()  # First, so that Dynamo reads no further.
        and type(value) in PLAIN_KINDS
        and is_eager(value)
        and value.is_cpu
        and _has_storage(value)
        and not value.is_nested
    )


def data_type(dtype: torch.dtype) -> DataType:
    """Return our name for a dtype, or refuse it."""
    if dtype not in _DATA_TYPES:
        check_unquantized(dtype)
        raise unsupported(dtype)
    return _DATA_TYPES[dtype]


@lru_cache(1024)
def allocator(shape: tuple[int, ...], element: DataType) -> partial[Tensor]:
    """Return a function that makes a new contiguous CPU tensor."""
    strides = tuple(math.prod(filter(None, shape[axis + 1 :])) for axis in range(len(shape)))
    return partial(private.empty_strided, tuple(shape), strides, TORCH_DTYPES[element])


def borrow(tensor: Tensor) -> Array:
    """Return a writable array over a CPU tensor's memory, or refuse the tensor.

    The array keeps the storage alive but dangles once that is resized, so it must not outlast the
    call that was given the tensor.
    """
    return view_of(tensor if is_plain(tensor) else in_memory(tensor))


def view_of(tensor: Tensor) -> Array:
    """Do as `borrow` does, for a tensor that is plain or that `in_memory` has given."""
    if not (address := tensor.data_ptr()):
        address = (tensor := in_memory(tensor)).data_ptr()
    dtype, memory = NUMPY_DTYPES[data_type(tensor.dtype)], _memory_at(address)
    memory.owner = tensor.untyped_storage()
    if tensor.is_contiguous():
        return _array(tensor.shape, dtype, memory)
    strides = [stride * dtype.itemsize for stride in tensor.stride()]
    return _array(tensor.shape, dtype, memory, 0, strides)
