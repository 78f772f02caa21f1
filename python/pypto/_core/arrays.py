"""NumPy arrays as the engine reads them, and torch tensors as such arrays."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

import ml_dtypes
import numpy as np

from .enums import DataType
from .errors import DTypeError, ParameterError
from .torch_kinds import in_memory

if TYPE_CHECKING:
    import torch
    from numpy.typing import NDArray

    Array: TypeAlias = NDArray[Any]
else:
    Array = np.ndarray  # numpy.typing is slow to import.

NUMPY_DTYPES: dict[DataType, np.dtype[Any]] = {
    DataType.DT_INT8: np.dtype(np.int8),
    DataType.DT_INT16: np.dtype(np.int16),
    DataType.DT_INT32: np.dtype(np.int32),
    DataType.DT_INT64: np.dtype(np.int64),
    DataType.DT_FP16: np.dtype(np.float16),
    DataType.DT_FP32: np.dtype(np.float32),
    DataType.DT_BF16: np.dtype(ml_dtypes.bfloat16),
    DataType.DT_UINT8: np.dtype(np.uint8),
    DataType.DT_UINT16: np.dtype(np.uint16),
    DataType.DT_UINT32: np.dtype(np.uint32),
    DataType.DT_UINT64: np.dtype(np.uint64),
    DataType.DT_BOOL: np.dtype(np.bool_),
    DataType.DT_DOUBLE: np.dtype(np.float64),
}
DATA_TYPES = {dtype: data_type for data_type, dtype in NUMPY_DTYPES.items()}


def unsupported(dtype: object) -> DTypeError:
    """Return the refusal of a dtype."""
    known = ", ".join(known.name for known in DATA_TYPES)
    return DTypeError(f"the dtype {dtype} is not supported; convert the data to one of {known}")


def data_type_of(dtype: np.dtype[Any]) -> DataType:
    """Return the DataType of a NumPy dtype of either byte order."""
    found = DATA_TYPES.get(dtype if dtype.isnative else dtype.newbyteorder("="))
    if found is None:
        raise unsupported(dtype)
    return found


def is_too_large(shape: Sequence[int], dtype: np.dtype[Any]) -> bool:
    """Report whether NumPy cannot count the bytes of a shape."""
    return math.prod(filter(None, shape)) * dtype.itemsize > sys.maxsize


def check_size(shape: Sequence[int], dtype: np.dtype[Any]) -> None:
    """Refuse a shape that is too large."""
    if is_too_large(shape, dtype):
        raise ParameterError(
            f"no array can have the shape {list(shape)} and the dtype {dtype}; use a smaller one"
        )


def vector(numbers: Iterable[int]) -> Array:
    """Return integers in the form in which Go reads a list."""
    return np.array(list(numbers), np.int64)


def stand_in(shape: Sequence[int], dtype: np.dtype[Any]) -> Array:
    """Return zeros that take no memory, for a call that only checks."""
    return np.broadcast_to(np.zeros((), dtype), shape)


def refuse_masked(value: object) -> None:
    """Refuse a masked array, of which NumPy's conversions keep only the data."""
    if isinstance(value, getattr(sys.modules.get("numpy.ma"), "MaskedArray", ())):
        raise DTypeError(
            "a masked array is not supported, as its mask would be ignored; "
            "pass np.ma.filled(array, value), with a value that loses"
        )


def needs_copy(array: Array) -> bool:
    """Report whether `readable` would copy an array."""
    return not (array.dtype.isnative and array.flags.aligned)


def readable(array: Array) -> tuple[Array, DataType]:
    """Return a plain, aligned, native-endian array that nobody else holds, and its DataType.

    It shares the memory if it can, and may have any strides.
    """
    if type(array) is not np.ndarray:
        refuse_masked(array)
        array = np.asarray(array)
    array = array.view()
    data_type = DATA_TYPES.get(array.dtype)
    if data_type is None or not array.flags.aligned:
        data_type = data_type_of(array.dtype)
        if array.dtype.isnative:
            array = array.copy(order="K")
        else:  # As integers, so that every NaN keeps its bits.
            bits = np.dtype(f"u{array.itemsize}")
            array = array.view(bits.newbyteorder()).astype(bits).view(NUMPY_DTYPES[data_type])
    return array, data_type


def is_torch(value: object) -> TypeGuard[torch.Tensor]:
    """Report whether a value is a torch tensor, without importing torch."""
    module = sys.modules.get("torch")
    return module is not None and isinstance(value, module.Tensor)


def from_torch(tensor: torch.Tensor) -> Array:
    """Return an array that shares a CPU tensor's memory for good, so torch cannot resize that.

    A call that keeps nothing uses `containers.to_array` instead.
    """
    import torch

    tensor = in_memory(tensor)
    try:
        if tensor.dtype is torch.bfloat16:
            bits = tensor.detach().view(torch.int16)
            return bits.numpy().view(NUMPY_DTYPES[DataType.DT_BF16])
        return tensor.numpy(force=True)
    except TypeError:
        raise unsupported(tensor.dtype) from None


def to_torch(array: Array) -> torch.Tensor:
    """Return a tensor that shares the array's memory, or holds a copy where torch cannot."""
    import torch

    if not array.flags.writeable or min(array.strides, default=0) < 0:
        array = array.copy()
    if array.dtype == NUMPY_DTYPES[DataType.DT_BF16]:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)
