"""Tensors from other libraries' arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._core import arguments, arrays, containers
from .._core.arrays import Array
from .._core.dynamo import opaque
from .._core.enums import DataType, TileOpFormat
from .._core.errors import DTypeError, ParameterError
from . import dlpack
from .owners import lend
from .tensor import Tensor, wrap

if TYPE_CHECKING:
    import torch

_CPU_DEVICES = (1, 3, 11, 13)  # DLPack's CPU, and the pinned and managed memory that it can read.


def _contiguous(array: Array) -> Array:
    plain, _ = arrays.readable(array)
    return plain if plain.flags.c_contiguous else plain.copy(order="C")


def _shared(tensor: torch.Tensor) -> Array:
    """Return the array over a torch tensor. Its base is detached, and so cannot end a history."""
    array = arrays.from_torch(tensor)
    if tensor.grad_fn is not None and not tensor.is_neg():  # A negated view is copied.
        lend(array, tensor)
    return array


@opaque
def from_numpy(array: Array, name: str = "") -> Tensor:
    """Wrap an array: shared if it is C-contiguous, aligned and native-endian, else copied."""
    if not isinstance(array, np.ndarray):
        raise TypeError(
            f"from_numpy takes a NumPy array, not {arguments.described(array)}; "
            + ("use from_torch" if arrays.is_torch(array) else containers.remedy("data", array))
        )
    return wrap(_contiguous(array), name)


@opaque
def from_dlpack(obj: Any, name: str = "") -> Tensor:
    """Wrap CPU memory that has `__dlpack__`, as `from_numpy` does."""
    if isinstance(obj, np.ndarray):
        return from_numpy(obj, name)
    if arrays.is_torch(obj):
        return from_torch(obj, name)
    if not hasattr(obj, "__dlpack__") or not hasattr(obj, "__dlpack_device__"):
        raise TypeError(
            f"from_dlpack takes an array that has __dlpack__, not {arguments.described(obj)}; "
            "pass the array itself, or use from_numpy"
        )
    if (device := obj.__dlpack_device__())[0] not in _CPU_DEVICES:
        raise ParameterError(f"the array is on the DLPack device {device}; copy it to the CPU")
    return from_numpy(obj.numpy() if isinstance(obj, Tensor) else dlpack.receive(obj), name)


@opaque
def from_torch(
    tensor: torch.Tensor,
    name: str = "",
    dynamic_axis: Sequence[int] | None = None,
    tensor_format: TileOpFormat | None = None,
    dtype: DataType | None = None,
) -> Tensor:
    """Wrap a CPU torch tensor, as `from_numpy` does. No gradient flows through it.

    `dtype` reads the same bits as another type of the same size. `dynamic_axis` is checked and
    has no effect, as nothing is compiled for a shape here.
    """
    if not arrays.is_torch(tensor):
        raise TypeError(
            f"from_torch takes a torch.Tensor, not {arguments.described(tensor)}; "
            "use from_numpy for an array"
        )
    axes = [] if dynamic_axis is None else arguments.integers("dynamic_axis", dynamic_axis)
    if not all(-tensor.ndim <= axis < tensor.ndim for axis in axes):
        raise ParameterError(
            f"dynamic_axis={axes} is out of range for {tensor.ndim} dimensions; "
            f"use 0 to {tensor.ndim - 1}"
        )
    array = _contiguous(_shared(tensor))
    if dtype is not None:
        wanted = arrays.NUMPY_DTYPES[arguments.member("dtype", dtype, DataType)]
        if wanted.itemsize != array.itemsize:
            raise DTypeError(
                f"{tensor.dtype} cannot be read as {dtype}, which has another size; "
                "convert the tensor with .to() first"
            )
        array = array.view(wanted)
    return wrap(array, name, TileOpFormat.TILEOP_ND if tensor_format is None else tensor_format)


def as_tensor(value: object, name: str = "input") -> Tensor:
    """Return a Tensor as it is, and wrap an array or a torch tensor, whatever its strides."""
    if isinstance(value, Tensor):
        return value
    if isinstance(value, np.ndarray):
        return wrap(value)
    if arrays.is_torch(value):
        return wrap(_shared(value))
    raise TypeError(
        f"{name} must be a Tensor, a NumPy array or a torch tensor, "
        f"not {arguments.described(value)}; {containers.remedy(name, value)}"
    )
