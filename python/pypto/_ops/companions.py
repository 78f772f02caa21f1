"""`argsort`, `gather`, `sort32` and `mrgsort`: converts arguments and allocates the outputs."""

from __future__ import annotations

from typing import Any

from .._core import settings
from .._core.arguments import boolean, integer
from .._core.bridge import call
from .._core.dynamo import opaque
from .._core.enums import DataType
from .._core.errors import ParameterError, translated
from .._core.native import go
from .._tensor import Tensor, TensorLike, as_tensor, shape_of, valid_part
from .operands import borrowed, output


def _output_like(
    model: Tensor, dtype: DataType, check: tuple[Any, ...], widening: int = 1
) -> Tensor:
    """Return an output of the model's shape and valid shape, with the last axis multiplied.

    `check` is the call into Go that applies the rules, which come before a size that is too large.
    """
    shape, valid = shape_of(model), valid_part(model).shape
    if widening > 1 and shape:
        shape, valid = (*shape[:-1], widening * shape[-1]), (*valid[:-1], widening * valid[-1])
    try:
        return output(shape, valid, dtype)
    except (MemoryError, ParameterError):
        call(*check)
        raise


@opaque
def argsort(input: TensorLike, dim: int | None = None, descending: bool = False) -> Tensor:
    """Return the DT_INT32 indices that sort FP32 or FP16 data along `dim`, by default the last.

    The sort is stable, and NaN comes first in both directions.
    """
    tensor = as_tensor(borrowed(input))
    operands = (
        "Argsort",
        valid_part(tensor),
        tensor.dtype,
        -1 if dim is None else integer("dim", dim),
        boolean("descending", descending),
        settings.current().packed,
    )
    check = (*operands, None, None)
    values = _output_like(tensor, tensor.dtype, check)
    indices = _output_like(tensor, DataType.DT_INT32, check)
    call(*operands, valid_part(values), valid_part(indices))
    return indices


@opaque
def gather(input: TensorLike, dim: int, index: TensorLike) -> Tensor:
    """Pick elements along `dim`, as `torch.gather` does: `out[i][j] = input[i][index[i][j]]` for 1.

    `index` is DT_INT32 or DT_INT64. A negative index, or one past the valid length, is an error.
    """
    tensor = input if isinstance(input, Tensor) else as_tensor(borrowed(input))
    places = index if isinstance(index, Tensor) else as_tensor(borrowed(index, "index"), "index")
    data, dtype, axis = valid_part(tensor), tensor._dtype, integer("dim", dim)
    positions, index_type = valid_part(places), places._dtype
    picked = _output_like(places, dtype, ("Gather", data, dtype, axis, positions, index_type, None))
    try:  # Not through `call`, as a router gathers once for each token.
        go.Gather(data, dtype, axis, positions, index_type, valid_part(picked))
    except RuntimeError as error:
        raise translated(error) from None
    return picked


@opaque
def sort32(input: TensorLike, index: int | None = None) -> Tensor:
    """Turn the last axis of FP32 data into (value, index) pairs, each run of 32 descending.

    A pair's index is the value's position plus `index`, stored as the bits of a uint32.
    """
    first = 0 if index is None else integer("index", index)
    return _pairs("Sort32", as_tensor(borrowed(input)), first, widening=2)


@opaque
def mrgsort(input: TensorLike, mergesize: int) -> Tensor:
    """Merge (value, index) pairs, sorted in runs of `mergesize` pairs, into descending rows."""
    size = integer("mergesize", mergesize)
    return _pairs("MrgSort", as_tensor(borrowed(input)), size, widening=1)


def _pairs(function: str, tensor: Tensor, argument: int, widening: int) -> Tensor:
    operands = (function, valid_part(tensor), tensor.dtype, argument)
    pairs = _output_like(tensor, tensor.dtype, (*operands, None), widening)
    call(*operands, valid_part(pairs))
    return pairs
