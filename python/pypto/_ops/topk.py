"""`pypto.topk`: converts the arguments and allocates the outputs. Go does the rest."""

from __future__ import annotations

import math
from sys import modules
from typing import Any, NamedTuple

import numpy as np

from .._core import arrays
from .._core.arguments import boolean, integer, member
from .._core.arrays import Array
from .._core.dynamo import DYNAMO, is_watched, untraced
from .._core.enums import DataType, TopKAlgo
from .._core.native import go
from .._core.settings import current
from .._tensor import Tensor, TensorLike, TopKResult, as_tensor, blank, plain, valid_part, wrap
from .operands import borrowed

# Looked up once: in a small call, attribute lookups cost as much as selecting.
_INT32, _DT_INT32 = np.dtype(np.int32), DataType.DT_INT32
_empty, _new_object, _new_tuple = np.empty, object.__new__, tuple.__new__
# A copy of this many bytes is too quick to be worth checking the call beforehand.
_CHEAP_COPY = 1 << 20
# The outputs' bytes for which glibc's malloc adapts to the largest block that was freed.
_ADAPTIVE_BYTES = range(128 << 10, 32 << 20)
_FEW_ELEMENTS = 8 << 10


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
    if DYNAMO in modules and is_watched():  # As `opaque` does, without its frame.
        return untraced(topk)(input, k, dim, largest, algo)
    tensor = input if isinstance(input, Tensor) else as_operand(input, k, dim, largest, algo)
    k = k if type(k) is int else integer("k", k)
    dim = -1 if dim is None or (type(dim) is int and dim == -1) else integer("dim", dim)
    if type(largest) is not bool or type(algo) is not TopKAlgo:
        largest, algo = boolean("largest", largest), member("algo", algo, TopKAlgo)
    data, dtype, frame = tensor._data, tensor._dtype, tensor._frame
    if frame:
        whole, data, declared = frame.shape, frame.valid, frame.declared
    else:
        whole, declared = data.shape, None
    if not (whole and 0 < k <= whole[-1]):
        check(tensor, k, dim, largest, algo)  # No outputs fit, and Go says why.
    try:
        shape = whole[:-1] + (k,)  # noqa: RUF005 - unpacking would build a list first
        if frame and data.shape[:-1] != whole[:-1]:
            valid = data.shape[:-1] + shape[-1:]
            values, indices = blank(shape, valid, dtype), blank(shape, valid, _DT_INT32)
            best, places = valid_part(values), valid_part(indices)
        else:  # What `blank` makes, without calls that cost as much as a small selection.
            values, indices = _new_object(Tensor), _new_object(Tensor)
            if data.size < _FEW_ELEMENTS:
                best, places = _empty(shape, data.dtype), _empty(shape, _INT32)
            else:
                best, places = _outputs(shape, data.dtype)
            values._data, values._dtype, indices._data = best, dtype, places
            indices._dtype, values._frame, indices._frame = _DT_INT32, None, None
            values.name = indices.name = ""
    except (MemoryError, ValueError):
        check(tensor, k, dim, largest, algo)  # A broken rule comes before a size that is too large.
        raise
    go.TopK(data, declared, k, dim, largest, algo, current().packed, best, places)
    return _new_tuple(TopKResult, (values, indices))


def _outputs(shape: tuple[int, ...], dtype: np.dtype[Any]) -> tuple[Array, Array]:
    """Return room for values and indices.

    Two equal blocks that are freed together make malloc return them to the system, and the next
    call's page faults can take twice as long as its selection. One block of both stays.
    """
    count = math.prod(shape)
    split = (count * dtype.itemsize + 63) & ~63
    if split + 4 * count not in _ADAPTIVE_BYTES:
        return _empty(shape, dtype), _empty(shape, _INT32)
    both = _empty(split + 4 * count, np.uint8)
    return np.ndarray(shape, dtype, both), np.ndarray(shape, _INT32, both, split)


class Request(NamedTuple):
    """A call. Pickled plans hold one."""

    input: Array
    declared: Array | None
    dtype: DataType
    k: int
    dim: int
    largest: bool
    algo: TopKAlgo
    settings: Array

    def for_go(self) -> tuple[object, ...]:
        """Return the first arguments of Go's TopK."""
        return (*self[:2], *self[3:])


Request.__module__ = "pypto._topk"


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
    go.TopK(*request(tensor, k, dim, largest, algo).for_go(), None, None)


def as_operand(input: object, k: object, dim: object, largest: object, algo: object) -> Tensor:
    """Return a Tensor for this call only, but refuse a bad call before making a large copy."""
    if not isinstance(array := borrowed(input), np.ndarray):
        return as_tensor(input)
    if array.nbytes > _CHEAP_COPY and arrays.needs_copy(array):
        native = arrays.NUMPY_DTYPES[arrays.data_type_of(array.dtype)]
        check(wrap(arrays.stand_in(array.shape, native)), k, dim, largest, algo)
    return plain(*arrays.readable(array))
