"""The arguments of `host.topk`, in the form in which Go takes them."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._core import arguments, arrays
from .._core.arrays import NUMPY_DTYPES, Array, vector
from .._core.enums import DataType
from .._core.errors import DTypeError, ParameterError
from .._core.native import go
from .._core.torch_private import private
from ._job import NAN_ORDERS, integers

INDEX_TYPES = {"int32": DataType.DT_INT32, "int64": DataType.DT_INT64}
# Indices of either type reach every element of an axis this long.
_INT32_AXIS = 2**31

# The fields of Options in a bare tuple, which is ten times quicker to make.
Fields: TypeAlias = tuple[int, int, bool, bool, int, DataType]


class DimError(ParameterError, IndexError):
    """`dim` is no axis of the input. Torch raises an IndexError for that."""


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
        return self._replace(dim=checked_dim(shape, element, self.k, self.dim, self.index_type))

    def with_length(self, shape: Sequence[int], length: int) -> tuple[int, ...]:
        """Return the shape with another length on the axis."""
        return (*shape[: self.dim], length, *shape[self.dim + 1 :])


def demand(holds: Any, message: Callable[[], str]) -> None:
    """Refuse a call unless a condition holds. A symbolic one is checked once it is known."""
    if holds is False:
        raise ParameterError(message())
    if holds is not True:
        private.check(holds, message)


def nan_number(nan: str) -> int:
    """Return Go's number for an operator's order of NaN."""
    return NAN_ORDERS[arguments.one_of("nan", nan, NAN_ORDERS)]


def checked_dim(shape: Sequence[int], element: DataType, k: int, dim: int, index: DataType) -> int:
    """Have Go check a call, and return `dim` from 0. A symbolic k or size is checked once known."""
    sizes = [*shape] or [1]
    is_axis = -len(sizes) <= dim < len(sizes)
    if is_axis and any(type(n) is not int for n in (k, *sizes)):
        for holds in (k >= 0, k <= sizes[dim]):
            demand(holds, lambda: f"k={k} is out of range; use 0 to the length of axis {dim}")
        return dim % len(sizes)
    k, dim = arguments.integer("k", k), arguments.integer("dim", dim)
    try:
        return int(go.HostAxis(vector(map(int, sizes)), element, index, k, dim))
    except ParameterError as error:
        raise (error if is_axis else DimError(*error.args)) from None


@lru_cache(1024)  # A program uses few shapes, and a small call costs less than this work does.
def result_layout(
    shape: tuple[int, ...], dtype: np.dtype[Any], k: int, dim: int, index_type: DataType
) -> tuple[tuple[int, ...], np.dtype[Any], np.dtype[Any]]:
    """Return the results' shape and two dtypes, or have Go refuse a call that can have none."""
    result = [*shape]
    value, index = NUMPY_DTYPES[arrays.data_type_of(dtype)], NUMPY_DTYPES[index_type]
    if not (-len(shape) <= dim < len(shape) and 0 <= k <= shape[dim] <= _INT32_AXIS):
        checked_dim(shape, arrays.data_type_of(dtype), k, dim, index_type)
    if shape:
        result[dim] = k
    arrays.check_size(result, value if value.itemsize > index.itemsize else index)
    return tuple(result), value, index


def index_type(value: Any) -> DataType:
    """Return the type that a name, or a dtype of NumPy, torch or this package stands for."""
    if type(value) is str and value in INDEX_TYPES:
        return INDEX_TYPES[value]
    name = value
    if isinstance(value, DataType):
        name = arrays.NUMPY_DTYPES[value].name
    elif value is np.int32 or value is np.int64:  # Dynamo cannot follow the next case.
        name = "int32" if value is np.int32 else "int64"
    elif isinstance(value, (np.dtype, type)):
        name = str(np.dtype(value))
    elif "torch" in sys.modules and isinstance(value, sys.modules["torch"].dtype):
        name = str(value).removeprefix("torch.")
    if not isinstance(name, str) or name not in INDEX_TYPES:
        raise DTypeError(f"index_dtype cannot be {arguments.described(name)}; use int32 or int64")
    return INDEX_TYPES[name]


def check_lengths_layout(
    dtype: np.dtype[Any], given: Sequence[int], shape: Sequence[int], axis: int
) -> None:
    """Demand lengths that are integers, shaped as the input without the axis."""
    if dtype.kind not in "iu" and not (dtype.kind == "f" and 0 in given):  # As an empty list is.
        raise DTypeError(f"lengths has the dtype {dtype}; convert it to int64")
    wanted = [*shape[:axis], *shape[axis + 1 :]]
    if list(given) != wanted:
        raise ParameterError(
            f"lengths has the shape {list(given)}; give one for each row, in the shape "
            f"{wanted} (broadcast_to repeats them)"
        )


def row_limits(lengths: Array, shape: Sequence[int], dim: int) -> Array:
    """Return lengths as Go reads them: private, and shaped as the input with 1 on the axis."""
    axis = dim % max(len(shape), 1)
    check_lengths_layout(lengths.dtype, lengths.shape, shape, axis)
    return integers("lengths", lengths).reshape(*shape[:axis], 1, *shape[axis + 1 :])
