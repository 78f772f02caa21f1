"""The forms of arithmetic. Each turns a line of the table into a public function."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any, Protocol, TypeAlias, TypeVar

import numpy as np

from .._core import arguments
from .._core.enums import DataType, Named
from .._tensor import Tensor, blank, shape_of
from . import accept
from .accept import Scalar
from .broadcasting import aligned
from .numerics import computed

_Formula: TypeAlias = Callable[..., Any]
_Dtypes: TypeAlias = Collection[DataType]
_Function = TypeVar("_Function", bound=Callable[..., Tensor])


class PrecisionType(Named):
    """Which of a device's two instructions to use. Here both give the same result."""

    INTRINSIC = 0
    HIGH_PRECISION = 1


PrecisionType.__module__ = "pypto"
_HIGH = PrecisionType.HIGH_PRECISION


class Unary(Protocol):
    def __call__(self, input: Tensor) -> Tensor: ...


class Binary(Protocol):
    def __call__(self, input: Tensor | Scalar, other: Tensor | Scalar) -> Tensor: ...


class PreciseUnary(Protocol):
    def __call__(self, input: Tensor, precision_type: PrecisionType = ...) -> Tensor: ...


class PreciseBinary(Protocol):
    def __call__(
        self, input: Tensor, other: Tensor | Scalar, precision_type: PrecisionType = ...
    ) -> Tensor: ...


class Reduction(Protocol):
    def __call__(self, input: Tensor, dim: int, keepdim: bool = False) -> Tensor: ...


def _published(function: _Function, call: str, doc: str) -> _Function:
    """Name a function after `call`: "exp", or "abs(a)" if PyPTO's first keyword is not `input`."""
    name, _, keyword = call.removesuffix(")").partition("(")
    function.__name__ = function.__qualname__ = name
    function.__module__, function.__doc__ = "pypto", doc
    if keyword:
        code, hints = function.__code__, function.__annotations__
        function.__code__ = code.replace(co_varnames=(keyword, *code.co_varnames[1:]))
        function.__annotations__ = {keyword: hints.pop("input"), **hints}
    return function


def combined(name: str, formula: _Formula, dtype: DataType, *operands: Tensor) -> Tensor:
    """Apply a formula to the elements that are valid in every operand, broadcast."""
    parts = []
    for operand in operands:
        if operand._frame:
            break
        parts.append(operand._data)
    else:
        try:  # All is valid, so NumPy's broadcasting is ours, but for the words of its refusal.
            return computed(formula, parts, None, dtype)
        except ValueError:
            pass
    shape, parts = aligned(name, operands)
    return computed(formula, parts, shape, dtype)


def unary(
    call: str, formula: _Formula, dtypes: _Dtypes, meaning: str, gives: DataType | None = None
) -> Unary:
    """Return the operation on each element. It keeps the dtype, unless it `gives` another."""
    name = call.partition("(")[0]

    def operation(input: Tensor) -> Tensor:
        x = accept.tensor(name, input, dtypes)
        data, shape = (frame.valid, frame.shape) if (frame := x._frame) else (x._data, None)
        return computed(formula, (data,), shape, gives or x._dtype)

    return _published(operation, call, f"Return {meaning}, for each element.")


def binary(
    call: str,
    formula: _Formula,
    dtypes: _Dtypes,
    meaning: str,
    gives: DataType | None = None,
    scalar_first: bool = False,
) -> Binary:
    """Return the operation on a Tensor and a second operand, which may be a scalar."""
    name = call.partition("(")[0]

    def operation(input: Tensor | Scalar, other: Tensor | Scalar) -> Tensor:
        if scalar_first and isinstance(other, Tensor) and not isinstance(input, Tensor):
            input = accept.like(name, input, other._dtype)
        x = accept.tensor(name, input, dtypes)
        dtype = x._dtype
        return combined(name, formula, gives or dtype, x, accept.like(name, other, dtype))

    return _published(operation, call, f"Return {meaning}, for each pair of elements, broadcast.")


def precise_unary(call: str, formula: _Formula, dtypes: _Dtypes, meaning: str) -> PreciseUnary:
    """Return a unary operation that also takes a `precision_type`."""
    compute = unary(call, formula, dtypes, meaning)

    def operation(input: Tensor, precision_type: PrecisionType = _HIGH) -> Tensor:
        if precision_type is not _HIGH:
            arguments.member("precision_type", precision_type, PrecisionType)
        return compute(input)

    return _published(operation, call, str(compute.__doc__))


def precise_binary(call: str, formula: _Formula, dtypes: _Dtypes, meaning: str) -> PreciseBinary:
    """Return a binary operation that also takes a `precision_type`."""
    compute = binary(call, formula, dtypes, meaning)

    def operation(
        input: Tensor, other: Tensor | Scalar, precision_type: PrecisionType = _HIGH
    ) -> Tensor:
        if precision_type is not _HIGH:
            arguments.member("precision_type", precision_type, PrecisionType)
        return compute(input, other)

    return _published(operation, call, str(compute.__doc__))


def reduction(name: str, formula: np.ufunc, dtypes: _Dtypes, meaning: str) -> Reduction:
    """Return the operation that folds one axis with a formula."""
    fold = formula.reduce

    def operation(input: Tensor, dim: int, keepdim: bool = False) -> Tensor:
        x = accept.tensor(name, input, dtypes)
        data = frame.valid if (frame := x._frame) else x._data
        axis = accept.axis(name, dim, data.ndim)
        keep = arguments.boolean("keepdim", keepdim) or data.ndim == 1
        shape = None
        if frame or not data.size:
            shape = shape_of(x)[:axis] + (1,) * keep + shape_of(x)[axis + 1 :]
            if not data.shape[axis]:
                return blank(shape, [0] * len(shape), x._dtype)
        return computed(fold, (data,), shape, x._dtype, axis, None, None, keep)  # No dtype or out.

    doc = f"Return {meaning} over the valid length of `dim`. A vector gives the shape [1]."
    return _published(operation, name, doc)
