"""`pypto.topk`: converts the arguments and allocates the outputs. Go does the rest."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._core import arrays
from .._core.arguments import boolean, integer, member
from .._core.arrays import Array
from .._core.bridge import call
from .._core.enums import DataType, TopKAlgo
from .._core.errors import ParameterError, translated, warn
from .._core.native import go
from .._core.settings import current
from .._tensor import Tensor, TensorLike, TopKResult, as_tensor, valid_part, wrap, zeros
from .operands import borrowed, output

_DT_INT32, _new_tuple = DataType.DT_INT32, tuple.__new__
# A copy of this many bytes is too quick to be worth checking the call beforehand.
_CHEAP_COPY = 1 << 20


def topk(
    input: TensorLike,
    k: int,
    dim: int | None = None,
    largest: bool = True,
    algo: TopKAlgo = TopKAlgo.MERGE_SORT,
) -> TopKResult:
    """Return the k largest or smallest values along the last axis, and their indices.

    Results come best first; the lower index wins a tie, and NaN comes first in both directions.
    Slots past the input's valid length get the worst value and the index -1.
    A call that PyPTO's documentation refuses is refused; `pypto.host.topk` lifts those limits.
    """
    tensor = (
        input if isinstance(input, Tensor) else as_operand(borrowed(input), k, dim, largest, algo)
    )
    k = integer("k", k)
    dim = -1 if dim is None else integer("dim", dim)
    if type(largest) is not bool or type(algo) is not TopKAlgo:
        largest, algo = boolean("largest", largest), member("algo", algo, TopKAlgo)
    try:
        result = values, indices = outputs(tensor, k)
    except (MemoryError, ParameterError):
        check(tensor, k, dim, largest, algo)  # A broken rule comes before a size that is too large.
        raise
    frame, settings = tensor._frame, current().packed
    try:
        go.TopK(
            id(frame.valid if frame else tensor._data),
            id(frame.declared) if frame else 0,
            tensor._dtype,
            k,
            dim,
            largest,
            algo,
            id(settings),
            id(values._frame.valid if values._frame else values._data),
            id(indices._frame.valid if indices._frame else indices._data),
        )
    except RuntimeError as error:
        if not isinstance(outcome := translated(error), Warning):
            raise outcome from None
        warn(outcome)
    return result


def outputs(tensor: Tensor, k: int) -> TopKResult:
    """Return a call's outputs. They are empty for a k that Go is going to refuse."""
    frame = tensor._frame
    whole = tuple(frame.shape) if frame else tensor._data.shape
    last = (k if whole and 0 < k <= whole[-1] else 0,)
    shape = whole[:-1] + last
    valid = frame.valid.shape[:-1] + last if frame else shape
    pair = output(shape, valid, tensor._dtype), output(shape, valid, _DT_INT32)
    return _new_tuple(TopKResult, pair)


class Request(NamedTuple):
    """A call, as the first arguments of Go's TopK."""

    input: Array
    declared: Array | None
    dtype: DataType
    k: int
    dim: int
    largest: bool
    algo: TopKAlgo
    settings: Array


def request(tensor: Tensor, k: object, dim: object, largest: object, algo: object) -> Request:
    """Return a call under the present settings. Only the arguments' Python types are checked."""
    return Request(
        valid_part(tensor),
        tensor._frame.declared if tensor._frame else None,
        tensor.dtype,
        integer("k", k),
        -1 if dim is None else integer("dim", dim),
        boolean("largest", largest),
        member("algo", algo, TopKAlgo),
        current().packed,
    )


def check(tensor: Tensor, k: object, dim: object, largest: object, algo: object) -> None:
    """Apply every rule to a call."""
    call("TopK", *request(tensor, k, dim, largest, algo), None, None)


def as_operand(input: object, k: object, dim: object, largest: object, algo: object) -> Tensor:
    """Return `as_tensor(input)`, but refuse a bad call before making a large copy for it."""
    if isinstance(input, np.ndarray):
        array = input
    elif arrays.is_torch(input):
        array = arrays.from_torch(input)
    else:
        return as_tensor(input)
    if array.nbytes > _CHEAP_COPY and arrays.needs_copy(array):
        stand_in = np.broadcast_to(zeros((), arrays.data_type_of(array.dtype)), array.shape)
        check(wrap(stand_in), k, dim, largest, algo)
    return wrap(array)
