"""What every job shares on its way to Go: reading an input, and results of its kind."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from .._core import arguments, arrays, containers, lazy
from .._core.arrays import DATA_TYPES, NUMPY_DTYPES, Array, is_torch
from .._core.dynamo import is_tracing
from .._core.enums import DataType
from .._core.errors import DTypeError, ParameterError
from .._tensor import Tensor, valid_part

if TYPE_CHECKING:
    from .._core import torch_memory as torch_memory
else:
    torch_memory = lazy.module("pypto._core.torch_memory")

Shape: TypeAlias = tuple[int, ...]
NaNOrder: TypeAlias = Literal["first", "largest", "last"]

NAN_ORDERS = {"first": 0, "largest": 1, "last": 2}  # Go's topk.NaNOrder.
INT64 = DataType.DT_INT64
# The type of the arithmetic on each type of logits.
_WIDENED = {
    **dict.fromkeys((DataType.DT_FP16, DataType.DT_BF16, DataType.DT_FP32), DataType.DT_FP32),
    DataType.DT_DOUBLE: DataType.DT_DOUBLE,
}


def as_array(name: str, value: object) -> Array:
    """Return any input as a plain array that nobody else holds, for use during this call only.

    It shares memory, whatever the layout and the dtype.
    """
    if isinstance(value, Tensor):
        return valid_part(value).view()
    if hasattr(type(value), "__dask_graph__"):
        _refuse_lazy(name, value)
    return containers.to_array(name, value)


def _refuse_lazy(name: str, value: Any) -> None:
    """Refuse a container that only holds Dask's work, all of which NumPy would load unasked."""
    if not hasattr(value, "numblocks") and value.__dask_graph__() is not None:
        array = "data" if containers.has_missing_values(value) else "to_dask_array(lengths=True)"
        raise DTypeError(
            f"{name} is a {type(value).__name__} backed by Dask; pass {name}.compute() to load it, "
            f'or {name}.{array} with nan="last" to pypto.host.topk, which stays lazy'
        )


def read(name: str, value: Any, plain: bool = False) -> tuple[Any, DataType, Shape]:
    """Return any input as an operand for Go during this call, with its type and its shape.

    The operand is a private array, or else the tensor itself. `plain` vouches that the value is a
    tensor that can be read as it is. In an `operator`'s function all are, if the first argument is
    a tensor.
    """
    if type(value) is np.ndarray and (element := DATA_TYPES.get(value.dtype)):
        data = value.view()
    elif plain or (is_torch(value) and torch_memory.is_plain(value)):
        return value, torch_memory.data_type(value.dtype), tuple(value.shape)
    else:
        data, element = arrays.readable(as_array(name, value))
    return data, element, data.shape


def empty(as_torch: bool, shape: Shape, dtype: DataType) -> Any:
    """Return room for a result, contiguous: a tensor or an array."""
    if as_torch:
        return torch_memory.empty(shape, dtype)
    return np.empty(shape, NUMPY_DTYPES[dtype])


def data_type(tensor: Any) -> DataType:
    """Return the type of a torch tensor's elements, which may be fake, or refuse it."""
    return torch_memory.data_type(tensor.dtype)


def count(name: str, value: Any) -> Any:
    """Return an integer as an int, unless torch traces it and would take that for a constant."""
    if type(value) is int and (is_tracing() or -(2**63) <= value < 2**63):
        return value
    if torch := sys.modules.get("torch"):
        if isinstance(value, torch.Tensor) and value.numel() == 1 and not is_tracing():
            value = value.item()  # Which stays symbolic in an export.
        if isinstance(value, (torch.SymInt, torch.fx.Proxy)):
            return value
        if is_tracing() and isinstance(value, np.ndarray):  # Dynamo's form of a NumPy integer.
            value = torch.as_tensor(value)
    return arguments.integer(name, value)


def nan_order(nan: object, data: object) -> NaNOrder:
    """Return the order of NaN that is given or, for None, the default for such data.

    Where NaN stands for a missing value, it never beats a real one.
    """
    if nan is None:
        is_array = type(data) is np.ndarray or is_torch(data)
        return "largest" if is_array or not containers.has_missing_values(data) else "last"
    order: Any = arguments.one_of("nan", nan, NAN_ORDERS)
    return order  # type: ignore[no-any-return]


def known(number: Any, stand_in: int) -> int:
    """Return an int, or a stand-in for a symbolic one, which a check must not pin to a value."""
    return number if type(number) is int else stand_in


def widened(logits: DataType) -> DataType:
    """Return the type of the numbers that are made from logits."""
    if logits not in _WIDENED:
        raise DTypeError(f"logits has the dtype {NUMPY_DTYPES[logits]}; convert it to float32")
    return _WIDENED[logits]


def reals(name: str, value: object, element: DataType) -> Array:
    """Return numbers as a contiguous copy, of a type of floats."""
    array = as_array(name, value)
    if array.dtype.kind not in "fiu" and array.dtype != NUMPY_DTYPES[DataType.DT_BF16]:
        raise DTypeError(f"{name} has the dtype {array.dtype}; use real numbers")
    return array.astype(NUMPY_DTYPES[element], order="C")


def integers(name: str, value: object) -> Array:
    """Return integers as a contiguous int64 copy, which no thread can change behind Go's checks."""
    array = as_array(name, value)
    if array.dtype.kind not in "iu" and array.size:  # An empty list is read as floats.
        raise DTypeError(f"{name} has the dtype {array.dtype}; use integers")
    if array.dtype.kind == "u" and (greatest := int(array.max(initial=0))) >= 2**63:
        raise ParameterError(f"{name} holds {greatest}; use numbers below 2**63")
    return array.astype(np.int64, order="C")
