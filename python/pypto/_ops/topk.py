"""`pypto.topk`: converts the arguments and allocates the outputs. Go does the rest."""

from __future__ import annotations

import inspect
import warnings
from typing import NamedTuple

import numpy as np

from .._core import arguments, arrays, settings
from .._core.arrays import Array
from .._core.bridge import call, call_until_done, vector
from .._core.enums import DataType, TopKAlgo
from .._core.errors import TileCapacityWarning, TileShapeError, raised_in_python, translated
from .._core.native import go
from .._tensor import Tensor, TensorLike, TopKResult, as_tensor, valid_part, wrap, zeros

# Looked up once: in a small call, attribute lookups cost as much as selecting.
_INT32, _DT_INT32 = np.dtype(np.int32), DataType.DT_INT32
_empty, _new_object, _new_tuple = np.empty, object.__new__, tuple.__new__
# A copy of this many bytes is too quick to be worth checking the call beforehand.
_CHEAP_COPY = 1 << 20


class Request(NamedTuple):
    """A checked call, as the first arguments of Go's TopK."""

    input: Array
    declared: Array | None
    dtype: DataType
    k: int
    dim: int
    largest: bool
    algo: TopKAlgo
    settings: Array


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
        _apply_rules(wrap(stand_in), k, dim, largest, algo)
    return wrap(array)


def checked_request(
    tensor: Tensor, k: object, dim: object, largest: object, algo: object
) -> Request:
    """Apply every rule to a call."""
    request, warning = _apply_rules(tensor, k, dim, largest, algo)
    if warning:
        warnings.warn(warning, TileCapacityWarning, stacklevel=_callers_level())
    return request


def _apply_rules(
    tensor: Tensor, k: object, dim: object, largest: object, algo: object
) -> tuple[Request, str | None]:
    """Return the request, and the message of a rule that only lenient settings let it break."""
    current = settings.current()
    request = Request(
        valid_part(tensor),
        tensor._frame.declared if tensor._frame else None,
        tensor.dtype,
        arguments.integer("k", k),
        -1 if dim is None else arguments.integer("dim", dim),
        arguments.boolean("largest", largest),
        arguments.member("algo", algo, TopKAlgo),
        vector([current.target, True, *current.tile]),
    )
    try:
        call("TopK", *request, None, None, 0)
    except TileShapeError as error:
        if current.strict:
            raise
        too_large = str(error)
    else:
        return request, None
    # If lenient settings allow the call, the rule that it broke was one of capacity.
    request = request._replace(settings=current.packed)
    call("TopK", *request, None, None, 0)
    return request, too_large


def _callers_level() -> int:
    """Return the stack level, for the function that asks, of the first frame outside pypto."""
    frame, level = inspect.currentframe(), 0
    while frame is not None and frame.f_globals.get("__name__", "").startswith("pypto."):
        frame, level = frame.f_back, level + 1
    return level


def zero_result(tensor: Tensor, k: int) -> TopKResult:
    """Return outputs for the tensor, all zero."""
    shape, valid = [*tensor.shape[:-1], k], [*tensor.valid_shape[:-1], k]
    return TopKResult(*(wrap(zeros(shape, t), valid=valid) for t in (tensor.dtype, _DT_INT32)))


def topk(
    input: TensorLike,
    k: int,
    dim: int | None = None,
    largest: bool = True,
    algo: TopKAlgo = TopKAlgo.MERGE_SORT,
) -> TopKResult:
    """Return the k largest or smallest values along the last axis, and their indices.

    Results come best first; the lower index wins a tie, and NaN comes first in both directions.
    A call that PyPTO's documentation refuses is refused; `pypto.host.topk` lifts those limits.
    """
    tensor = input if type(input) is Tensor else as_operand(input, k, dim, largest, algo)
    if (
        tensor._frame is None
        and type(k) is int
        and (dim is None or type(dim) is int)
        and type(largest) is bool
        and type(algo) is TopKAlgo
        and (result := _attempt(tensor, k, -1 if dim is None else dim, largest, algo)) is not None
    ):
        return result
    request = checked_request(tensor, k, dim, largest, algo)
    result = zero_result(tensor, request.k)
    call_until_done("TopK", *request, *map(valid_part, result))
    return result


def _attempt(tensor: Tensor, k: int, dim: int, largest: bool, algo: TopKAlgo) -> TopKResult | None:
    """Run the usual call in one crossing and the fewest bytecodes, or return None."""
    data, dtype = tensor._data, tensor._dtype
    shape = data.shape
    if not (shape and 0 < k <= shape[-1] and -2 < dim < 4):
        return None
    shape = shape[:-1] + (k,)  # noqa: RUF005 - unpacking would build a list first
    try:
        best, places = _empty(shape, data.dtype), _empty(shape, _INT32)
    except (MemoryError, ValueError) as error:
        if raised_in_python(error):
            raise
        return None  # A broken rule comes before a size that is too large.
    current, row = settings.current(), 0
    if not current.strict:
        return None
    packed = current.packed
    try:
        while row := go.TopK(
            id(data), 0, dtype, k, dim, largest, algo, id(packed), id(best), id(places), row
        ):
            pass
    except RuntimeError as error:
        if isinstance(refusal := translated(error), TileShapeError):
            return None
        raise refusal from None
    values, indices = _new_object(Tensor), _new_object(Tensor)
    values._data, values._dtype, values._frame, values.name = best, dtype, None, ""
    indices._data, indices._dtype, indices._frame, indices.name = places, _DT_INT32, None, ""
    return _new_tuple(TopKResult, (values, indices))
