"""What every job shares on its way to Go: reading an input, and results of its kind."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._core import arrays, containers
from .._core.arrays import DATA_TYPES, NUMPY_DTYPES, Array, is_torch
from .._core.containers import torch_memory
from .._core.enums import DataType
from .._core.errors import DTypeError, ParameterError
from .._core.torch_kinds import in_memory
from .._tensor import Tensor, valid_part

Shape: TypeAlias = tuple[int, ...]
Results: TypeAlias = Sequence[tuple[Shape, DataType]]
Rooms: TypeAlias = tuple["partial[Any]", ...]

INT64 = DataType.DT_INT64
# The type of the arithmetic on each type of logits.
_WIDENED = {
    **dict.fromkeys((DataType.DT_FP16, DataType.DT_BF16, DataType.DT_FP32), DataType.DT_FP32),
    DataType.DT_DOUBLE: DataType.DT_DOUBLE,
}


class Layout(NamedTuple):
    """All that the shapes and the types of results depend on in an operand."""

    shape: Shape
    element: DataType


class StandIn(np.ndarray[Any, Any]):
    """Takes the place of a tensor that has no data. A job on it only checks."""


def as_array(name: str, value: object) -> Array:
    """Return any input as a plain array that nobody else holds, for use during this call only.

    It shares memory, whatever the layout and the dtype.
    """
    if type(value) is np.ndarray:
        return value.view()
    if isinstance(value, Tensor):
        return valid_part(value).view()
    if hasattr(type(value), "__dask_graph__"):
        _refuse_lazy(name, value)
    return containers.to_array(name, value)


def is_dask(value: object) -> bool:
    """Report whether a value is a Dask array, without importing Dask."""
    return isinstance(value, getattr(sys.modules.get("dask.array"), "Array", ()))


def _refuse_lazy(name: str, value: Any) -> None:
    """Refuse a container that only holds Dask's work, all of which NumPy would load unasked."""
    if not hasattr(value, "numblocks") and value.__dask_graph__() is not None:
        array = "data" if containers.has_missing_values(value) else "to_dask_array(lengths=True)"
        raise DTypeError(
            f"{name} is a {type(value).__name__} backed by Dask; pass {name}.compute() to load it, "
            f'or {name}.{array} with nan="last" to pypto.host.topk, which stays lazy'
        )


def read(name: str, value: Any) -> Any:
    """Return any input as an operand for Go during this call: a tensor, or else a private array."""
    if type(value) is np.ndarray and value.dtype in DATA_TYPES:
        return value.view()
    if is_torch(value):
        return value if torch_memory.is_plain(value) else in_memory(value)
    return arrays.readable(as_array(name, value))[0]


@lru_cache(64)
def data_type(dtype: Any) -> DataType:
    """Return our name for a dtype of NumPy or torch, or refuse it."""
    if isinstance(dtype, np.dtype):
        return arrays.data_type_of(dtype)
    return torch_memory.data_type(dtype)


def rooms(results: Callable[..., Results], first: Any, *others: Any) -> Rooms:
    """Return what stands for the outputs in a call into Go, which then makes and returns them.

    They are of the first operand's kind, and in a named tuple if `results` gives one. Their shapes
    need not be possible. If they are not, Go says what is wrong with the call.
    """
    kind: type = type(first)
    return rooms_for(results, kind, first.shape, first.dtype, *others)


@lru_cache(1024)  # A program uses few shapes, and a small call costs less than this work does.
def rooms_for(
    results: Callable[..., Results], kind: type, shape: Shape, dtype: Any, *others: Any
) -> Rooms:
    """Do as `rooms` does, for a first operand of that class, shape and dtype."""
    wanted = results(Layout(tuple(shape), data_type(dtype)), *others)
    collect: Callable[..., Rooms] = getattr(wanted, "_make", tuple)
    return collect(_allocator(kind, *result) for result in wanted)


def _allocator(kind: type, shape: Shape, element: DataType) -> partial[Any]:
    """Return a function that makes a contiguous result. For a stand-in, it only checks the size."""
    dtype = NUMPY_DTYPES[element]
    if kind is StandIn or arrays.is_too_large(shape, dtype):
        return partial(arrays.check_size, shape, dtype)
    if issubclass(kind, np.ndarray):
        return partial(np.empty, shape, dtype)
    return torch_memory.allocator(shape, element)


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


def vector(name: str, array: Array) -> Array:
    """Return an array that Go takes as a list, and which must therefore have one axis."""
    if array.ndim != 1:
        raise ParameterError(f"{name} has the shape {list(array.shape)}; pass a vector")
    return array
