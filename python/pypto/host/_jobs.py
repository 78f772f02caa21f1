"""What the whole jobs share on their way to Go."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._core import arrays, containers
from .._core.arrays import Array
from .._core.enums import DataType
from .._core.errors import DTypeError, ParameterError
from ._operands import as_array

INT64 = DataType.DT_INT64
# The type of the arithmetic on each type of logits.
_WIDENED = {
    **dict.fromkeys((DataType.DT_FP16, DataType.DT_BF16, DataType.DT_FP32), DataType.DT_FP32),
    DataType.DT_DOUBLE: DataType.DT_DOUBLE,
}


def read_logits(logits: Array) -> tuple[Array, DataType, DataType]:
    """Return logits as Go reads them, their type, and that of the numbers made from them."""
    data, element = arrays.readable(logits)
    if element not in _WIDENED:
        raise DTypeError(f"logits has the dtype {data.dtype}; convert it to float32")
    return data, element, _WIDENED[element]


def outputs(
    as_torch: bool, shape: tuple[int, ...], first: DataType, second: DataType
) -> tuple[tuple[Any, Any], Any, Any]:
    """Return two new results, and each as Go takes it: an array as it is, a tensor by address."""
    if not as_torch:
        a, b = (
            np.empty(shape, arrays.NUMPY_DTYPES[first]),
            np.empty(shape, arrays.NUMPY_DTYPES[second]),
        )
        return (a, b), a, b
    memory = containers.torch_memory()
    strides, dtypes = memory.row_major_strides(shape), memory.TORCH_DTYPES
    x = memory.empty_strided(shape, strides, dtypes[first])
    y = memory.empty_strided(shape, strides, dtypes[second])
    return (x, y), x.data_ptr(), y.data_ptr()


def reals(name: str, value: object, dtype: np.dtype[Any]) -> Array:
    """Return numbers as a contiguous array of floats, which may share their memory."""
    array = as_array(name, value)
    if array.dtype.kind not in "fiu" and array.dtype != arrays.NUMPY_DTYPES[DataType.DT_BF16]:
        raise DTypeError(f"{name} has the dtype {array.dtype}; use real numbers")
    return array.astype(dtype, order="C", copy=not array.flags.aligned)


def integers(name: str, value: object) -> Array:
    """Return integers as a contiguous int64 copy, which no thread can change behind Go's checks."""
    array = as_array(name, value)
    if array.dtype.kind not in "iu" and array.size:  # An empty list is read as floats.
        raise DTypeError(f"{name} has the dtype {array.dtype}; use integers")
    if array.dtype.kind == "u" and (greatest := int(array.max(initial=0))) >= 2**63:
        raise ParameterError(f"{name} holds {greatest}; use numbers below 2**63")
    return array.astype(np.int64, order="C")
