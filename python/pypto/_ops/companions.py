"""`argsort`, `gather`, `sort32` and `mrgsort`: converts arguments and allocates the outputs."""

from __future__ import annotations

import numpy as np

from .._core import arguments, settings
from .._core.bridge import call, call_until_done
from .._core.enums import DataType
from .._tensor import Tensor, TensorLike, as_tensor, valid_part, wrap, zeros


def _zeros_like(tensor: Tensor, dtype: DataType, widening: int = 1) -> Tensor:
    """Return zeros of the tensor's shape and valid shape, with the last axis multiplied."""
    shape, valid = tensor.shape, tensor.valid_shape
    shape[-1] *= widening
    valid[-1] *= widening
    return wrap(zeros(shape, dtype), valid=valid)


def argsort(input: TensorLike, dim: int | None = None, descending: bool = False) -> Tensor:
    """Return the DT_INT32 indices that sort FP32 or FP16 data along `dim`, by default the last.

    The sort is stable, and NaN comes first in both directions.
    """
    tensor = as_tensor(input)
    data = valid_part(tensor)
    request = (
        data,
        tensor.dtype,
        -1 if dim is None else arguments.integer("dim", dim),
        arguments.boolean("descending", descending),
        settings.current().packed,
    )
    call("Argsort", *request, None, None, 0)
    indices = _zeros_like(tensor, DataType.DT_INT32)
    call_until_done("Argsort", *request, np.empty(data.shape, data.dtype), valid_part(indices))
    return indices


def gather(input: TensorLike, dim: int, index: TensorLike) -> Tensor:
    """Pick elements along `dim`, as `torch.gather` does: `out[i][j] = input[i][index[i][j]]` for 1.

    `index` is DT_INT32 or DT_INT64. A negative index, or one past the valid length, is an error.
    """
    tensor, places = as_tensor(input), as_tensor(index, "index")
    axis = arguments.integer("dim", dim)
    request = (valid_part(tensor), tensor.dtype, axis, valid_part(places), places.dtype)
    call("Gather", *request, None, 0)
    output = _zeros_like(places, tensor.dtype)
    call_until_done("Gather", *request, valid_part(output))
    return output


def sort32(input: TensorLike, index: int | None = None) -> Tensor:
    """Turn the last axis of FP32 data into (value, index) pairs, each run of 32 descending.

    A pair's index is the value's position plus `index`, stored as the bits of a uint32.
    """
    first = 0 if index is None else arguments.integer("index", index)
    return _pairs("Sort32", as_tensor(input), first, widening=2)


def mrgsort(input: TensorLike, mergesize: int) -> Tensor:
    """Merge (value, index) pairs, sorted in runs of `mergesize` pairs, into descending rows."""
    size = arguments.integer("mergesize", mergesize)
    return _pairs("MrgSort", as_tensor(input), size, widening=1)


def _pairs(function: str, tensor: Tensor, argument: int, widening: int) -> Tensor:
    request = (valid_part(tensor), tensor.dtype, argument)
    call(function, *request, None, 0)
    output = _zeros_like(tensor, tensor.dtype, widening)
    call_until_done(function, *request, valid_part(output))
    return output
