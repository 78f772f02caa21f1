"""The arguments of `host.topk`, in the form in which Go takes them."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._core import arguments, arrays
from ..._core.arrays import NUMPY_DTYPES, Array
from ..._core.enums import DataType
from ..._core.errors import DTypeError, ParameterError
from ..._core.native import go
from ..._tensor import TopKResult
from .._job import Layout, Results, Shape, as_array, data_type, integers
from .._options import axis_of

INDEX_TYPES = {"int32": DataType.DT_INT32, "int64": DataType.DT_INT64}
# Indices of either type reach every element of an axis this long.
_INT32_AXIS = 2**31


class Options(NamedTuple):
    """What to select, apart from the arrays."""

    k: int
    dim: int
    largest: bool
    sorted: bool
    nan: int
    index_type: DataType

    def checked(self, shape: Shape, dtype: np.dtype[Any]) -> Options:
        """Have Go check these options for an input, and return them with `dim` from 0."""
        results(Layout(shape, data_type(dtype)), self.k, self.dim, self.index_type)
        return self._replace(dim=axis_of(shape, self.dim))


def with_length(shape: Shape, axis: int, length: int) -> Shape:
    """Return a shape with another length on an axis. A scalar stays one."""
    return (*shape[:axis], length, *shape[axis + 1 :]) if shape else ()


def results(x: Layout, k: int, dim: int, index: DataType) -> Results:
    """Return the values' and the indices' layout, or have Go refuse a call that can have none."""
    axis = axis_of(x.shape, dim)
    if not (x.shape and 0 <= k <= x.shape[axis] <= _INT32_AXIS):
        zeros, k = arrays.stand_in(x.shape, NUMPY_DTYPES[x.element]), arguments.integer("k", k)
        go.HostTopK(zeros, None, k, axis, True, True, 0, None, np.empty(0, NUMPY_DTYPES[index]))
    shape = with_length(x.shape, axis, k)
    for element in x.element, index:
        arrays.check_size(shape, NUMPY_DTYPES[element])
    return TopKResult((shape, x.element), (shape, index))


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


def row_limits(given: object, shape: Sequence[int], dim: int) -> Array:
    """Return lengths as Go reads them: private, and shaped as the input with 1 on the axis."""
    lengths, axis = as_array("lengths", given), dim % max(len(shape), 1)
    check_lengths_layout(lengths.dtype, lengths.shape, shape, axis)
    return integers("lengths", lengths).reshape(*shape[:axis], 1, *shape[axis + 1 :])
