"""The arguments of `host.topk`, in the form in which Go takes them."""

from __future__ import annotations

import sys
from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from .._core import arguments, arrays
from .._core.arrays import Array
from .._core.bridge import call, vector
from .._core.enums import DataType
from .._core.errors import DTypeError, ParameterError
from ._operands import as_array as as_array

NaNOrder: TypeAlias = Literal["first", "largest", "last"]

NAN_ORDERS = {"first": 0, "largest": 1, "last": 2}  # Go's topk.NaNOrder.
INDEX_TYPES: dict[object, DataType] = {
    spelling: data_type
    for scalar, data_type in ((np.int32, DataType.DT_INT32), (np.int64, DataType.DT_INT64))
    for spelling in (scalar, np.dtype(scalar), np.dtype(scalar).name)
}


class Options(NamedTuple):
    """What to select, apart from the arrays."""

    k: int
    dim: int
    largest: bool
    sorted: bool
    nan: int
    index_type: DataType

    def checked(self, shape: Sequence[int], dtype: np.dtype[Any]) -> Options:
        """Have Go check these options for an input, and return them with `dim` from 0."""
        element = arrays.data_type_of(dtype)
        axis = call("HostAxis", vector(shape or [1]), element, self.index_type, self.k, self.dim)
        return self._replace(dim=axis)

    def with_length(self, shape: Sequence[int], length: int) -> tuple[int, ...]:
        """Return the shape with another length on the axis."""
        return (*shape[: self.dim], length, *shape[self.dim + 1 :])


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    """Return a string that is among the choices."""
    if (word := arguments.text(name, value)) not in choices:
        raise ParameterError(f"{name}={word!r} is unknown; use {' or '.join(map(repr, choices))}")
    return word


def index_type(value: Any) -> DataType:
    """Return the type that a name, or a dtype of NumPy, torch or this package stands for."""
    name = value
    if isinstance(value, DataType):
        name = arrays.NUMPY_DTYPES[value].name
    elif isinstance(value, np.dtype | type):
        name = str(np.dtype(value))
    elif "torch" in sys.modules and isinstance(value, sys.modules["torch"].dtype):
        name = str(value).removeprefix("torch.")
    if not isinstance(name, str) or name not in INDEX_TYPES:
        raise DTypeError(f"index_dtype cannot be {arguments.described(name)}; use int32 or int64")
    return INDEX_TYPES[name]


def needs_gradient(tensor: Any) -> bool:
    """Report whether autograd follows a torch tensor, in either mode."""
    torch = sys.modules["torch"]
    if tensor.requires_grad and torch.is_grad_enabled():
        return True
    return torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None


def check_lengths_layout(lengths: Any, shape: Sequence[int], options: Options) -> None:
    """Demand a NumPy or Dask array of integers, shaped as the input without the axis."""
    is_empty_list = lengths.size == 0 and lengths.dtype == np.float64
    if lengths.dtype.kind not in "iu" and not is_empty_list:
        raise DTypeError(f"lengths has the dtype {lengths.dtype}; convert it to int64")
    wanted = [*shape[: options.dim], *shape[options.dim + 1 :]]
    if list(lengths.shape) != wanted:
        raise ParameterError(
            f"lengths has the shape {list(lengths.shape)}; give one for each row, in the shape "
            f"{wanted} (np.broadcast_to repeats them)"
        )


def private_lengths(lengths: Array) -> Array:
    """Return a copy as int64, which no other thread can change once Go has checked it."""
    if lengths.dtype.kind == "u" and (longest := int(lengths.max(initial=0))) >= 2**63:
        raise ParameterError(f"lengths holds {longest}; use at most the length of the axis")
    return lengths.astype(np.int64)
