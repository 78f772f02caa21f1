"""`pypto.topk`: converts the arguments and allocates the outputs. Go does the rest."""

from __future__ import annotations

import inspect
import warnings
from typing import TYPE_CHECKING, Any, Generic, NamedTuple

import numpy as np

from . import _arguments, _arrays, _settings
from ._arrays import Array
from ._bridge import call, call_until_done
from ._convert import TensorLike, as_tensor
from ._enums import DataType, TopKAlgo
from ._errors import TileCapacityWarning, TileShapeError, translated
from ._native import go
from ._tensor import Tensor, valid_part, wrap, zeros

# Looked up once: in a small call, attribute lookups cost as much as selecting.
_INT32, _DT_INT32 = np.dtype(np.int32), DataType.DT_INT32
_empty, _new_object, _new_tuple = np.empty, object.__new__, tuple.__new__
# A copy of this many bytes is too quick to be worth checking the call beforehand.
_CHEAP_COPY = 1 << 20


if TYPE_CHECKING:  # Python 3.10 cannot run a generic NamedTuple, but subscripts any tuple.
    from typing_extensions import TypeVar

    _Data = TypeVar("_Data", default=Tensor)

    class TopKResult(NamedTuple, Generic[_Data]):
        values: _Data
        indices: _Data

else:

    class TopKResult(NamedTuple):
        """The best k of each row, best first, and their positions."""

        values: Any
        indices: Any


TopKResult.__module__ = "pypto"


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
    elif _arrays.is_torch(input):
        array = _arrays.from_torch(input)
    else:
        return as_tensor(input)
    if array.nbytes > _CHEAP_COPY and _arrays.needs_copy(array):
        stand_in = np.broadcast_to(zeros((), _arrays.data_type_of(array.dtype)), array.shape)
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
    settings = _settings.current()
    request = Request(
        valid_part(tensor),
        tensor._frame.declared if tensor._frame else None,
        tensor.dtype,
        _arguments.integer("k", k),
        -1 if dim is None else _arguments.integer("dim", dim),
        _arguments.boolean("largest", largest),
        _arguments.member("algo", algo, TopKAlgo),
        settings.packed,
    )
    try:
        call("TopK", *request, None, None, 0)
    except TileShapeError as error:
        if settings.strict:
            raise
        too_large = str(error)
    else:
        return request, None
    # If lenient settings allow the call, the rule that it broke was one of capacity.
    request = request._replace(settings=settings.pack(strict=False))
    call("TopK", *request, None, None, 0)
    return request, too_large


def _callers_level() -> int:
    """Return the stack level, for the function that asks, of the first frame outside pypto."""
    frame, level = inspect.currentframe(), 0
    while frame is not None and frame.f_globals.get("__package__") == __package__:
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


def raised_in_python(error: Exception) -> bool:
    """Report whether an error comes from Python code below the frame that caught it.

    That tells a signal handler's error from one of NumPy or Go, which add no frame.
    """
    return error.__traceback__ is not None and error.__traceback__.tb_next is not None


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
    settings, row = _settings.current().packed, 0
    try:
        while row := go.TopK(
            id(data), 0, dtype, k, dim, largest, algo, id(settings), id(best), id(places), row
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
