"""`argsort`, `gather`, `sort32` and `mrgsort`: converts arguments and allocates the outputs."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from sys import modules

from .._core import settings
from .._core.arguments import boolean, integer
from .._core.dynamo import DYNAMO, is_watched, opaque, untraced
from .._core.enums import DataType
from .._core.errors import ParameterError
from .._core.native import go
from .._tensor import Tensor, TensorLike, as_tensor, valid_part
from .operands import borrowed, output


def _output_like(
    model: Tensor, dtype: DataType, check: Callable[[], object], widening: int = 1
) -> Tensor:
    """Return an output of the model's shape and valid shape, with the last axis multiplied.

    `check` is the call into Go that applies the rules, which come before a size that is too large.
    """
    valid = valid_part(model).shape
    shape = model._frame.shape if model._frame else valid
    if widening > 1 and shape:
        shape, valid = (*shape[:-1], widening * shape[-1]), (*valid[:-1], widening * valid[-1])
    try:
        return output(shape, valid, dtype)
    except (MemoryError, ParameterError):
        check()
        raise


@opaque
def argsort(input: TensorLike, dim: int | None = None, descending: bool = False) -> Tensor:
    """Return the DT_INT32 indices that sort FP32 or FP16 data along `dim`, by default the last.

    The sort is stable, and NaN comes first in both directions.
    """
    tensor = as_tensor(borrowed(input))
    operands = (
        valid_part(tensor),
        -1 if dim is None else integer("dim", dim),
        boolean("descending", descending),
        settings.current().packed,
    )
    check = partial(go.Argsort, *operands, None, None)
    values = _output_like(tensor, tensor.dtype, check)
    indices = _output_like(tensor, DataType.DT_INT32, check)
    go.Argsort(*operands, valid_part(values), valid_part(indices))
    return indices


def gather(input: TensorLike, dim: int, index: TensorLike) -> Tensor:
    """Pick elements along `dim`, as `torch.gather` does: `out[i][j] = input[i][index[i][j]]` for 1.

    `index` is DT_INT32 or DT_INT64. A negative index, or one past the valid length, is an error.
    """
    if DYNAMO in modules and is_watched():  # As `opaque` does, without its frame.
        return untraced(gather)(input, dim, index)
    tensor = input if isinstance(input, Tensor) else as_tensor(borrowed(input))
    places = index if isinstance(index, Tensor) else as_tensor(borrowed(index, "index"), "index")
    data, axis, positions = valid_part(tensor), integer("dim", dim), valid_part(places)
    picked = _output_like(places, tensor._dtype, lambda: go.Gather(data, axis, positions, None))
    go.Gather(data, axis, positions, valid_part(picked))
    return picked


@opaque
def sort32(input: TensorLike, index: int | None = None) -> Tensor:
    """Turn the last axis of FP32 data into (value, index) pairs, each run of 32 descending.

    A pair's index is the value's position plus `index`, stored as the bits of a uint32.
    """
    first = 0 if index is None else integer("index", index)
    return _pairs(go.Sort32, as_tensor(borrowed(input)), first, widening=2)


@opaque
def mrgsort(input: TensorLike, mergesize: int) -> Tensor:
    """Merge (value, index) pairs, sorted in runs of `mergesize` pairs, into descending rows."""
    size = integer("mergesize", mergesize)
    return _pairs(go.MrgSort, as_tensor(borrowed(input)), size, widening=1)


def _pairs(function: Callable[..., None], tensor: Tensor, argument: int, widening: int) -> Tensor:
    run = partial(function, valid_part(tensor), argument)
    pairs = _output_like(tensor, tensor.dtype, partial(run, None), widening)
    run(valid_part(pairs))
    return pairs
