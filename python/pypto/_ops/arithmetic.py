"""Elementwise operations and reductions: a table of formulas, applied to the valid part."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np

from .._core import arguments
from .._core.arrays import Array
from .._core.enums import DataType
from .._tensor import Tensor, blank, shape_of, valid_part
from .._tensor.results import result
from . import accept
from .accept import ANY_DTYPE, FLOATS, NUMBERS, Scalar
from .broadcasting import aligned
from .numerics import computed

_ONE = np.ones((), np.float32)
_BOOL = (DataType.DT_BOOL,)


def _sigmoid(x: Array) -> Any:
    return np.reciprocal(np.exp(-x) + _ONE)


def _softmax(x: Array, axis: int) -> Any:
    powers = np.exp(x - x.max(axis, keepdims=True, initial=-np.inf))
    return powers / powers.sum(axis, keepdims=True)


class _Row(NamedTuple):
    formula: Callable[..., Any]
    dtypes: Collection[DataType]
    result: DataType | None = None  # If it is not the operands' dtype.


_TABLE = {
    "add": _Row(np.add, NUMBERS),
    "sub": _Row(np.subtract, NUMBERS),
    "mul": _Row(np.multiply, NUMBERS),
    "div": _Row(np.divide, FLOATS),
    "abs": _Row(np.abs, FLOATS),
    "exp": _Row(np.exp, FLOATS),
    "sigmoid": _Row(_sigmoid, FLOATS),
    "logical_not": _Row(np.logical_not, ANY_DTYPE, DataType.DT_BOOL),
    "softmax": _Row(_softmax, FLOATS),
    "amax": _Row(np.maximum.reduce, NUMBERS),
    "amin": _Row(np.minimum.reduce, NUMBERS),
    "sum": _Row(np.add.reduce, NUMBERS),
}


def _unary(name: str, input: object) -> Tensor:
    formula, dtypes, result_dtype = _TABLE[name]
    x = accept.tensor(name, input, dtypes)
    dtype = result_dtype or x._dtype
    return result(computed(formula, dtype, [valid_part(x)]), shape_of(x), dtype)


def binary(name: str, input: object, other: object, reflected: bool = False) -> Tensor:
    """Combine a Tensor with a Tensor or a scalar, which goes on the left if `reflected`."""
    formula, dtypes, _ = _TABLE[name]
    x = accept.tensor(name, input, dtypes)
    y = accept.like(name, other, x._dtype)
    shape, parts = aligned(name, y, x) if reflected else aligned(name, x, y)
    return result(computed(formula, x._dtype, parts), shape, x._dtype)


def _reduced(name: str, input: object, dim: object, keepdim: object) -> Tensor:
    formula, dtypes, _ = _TABLE[name]
    x = accept.tensor(name, input, dtypes)
    data, shape = valid_part(x), shape_of(x)
    axis = accept.axis(name, dim, data.ndim)
    keep = arguments.boolean("keepdim", keepdim) or data.ndim == 1
    shape = shape[:axis] + (1,) * keep + shape[axis + 1 :]
    if not data.shape[axis]:
        return blank(shape, [0] * len(shape), x._dtype)
    values = computed(formula, x._dtype, [data], axis, None, None, keep)  # No dtype, and no out.
    return result(values, shape, x._dtype)


def add(input_tensor: Tensor, other: Tensor | Scalar) -> Tensor:
    """Return `input_tensor + other`, broadcast. Integers wrap."""
    return binary("add", input_tensor, other)


def sub(input_tensor: Tensor, other: Tensor | Scalar) -> Tensor:
    """Return `input_tensor - other`, broadcast. Integers wrap."""
    return binary("sub", input_tensor, other)


def mul(input_tensor: Tensor, other: Tensor | Scalar) -> Tensor:
    """Return `input_tensor * other`, broadcast. Integers wrap."""
    return binary("mul", input_tensor, other)


def div(input: Tensor, other: Tensor | Scalar) -> Tensor:
    """Return `input / other` of floats, broadcast and correctly rounded."""
    return binary("div", input, other)


def abs(a: Tensor) -> Tensor:
    """Return the magnitude of each float."""
    return _unary("abs", a)


def exp(input: Tensor) -> Tensor:
    """Return e to the power of each float."""
    return _unary("exp", input)


def sigmoid(input: Tensor) -> Tensor:
    """Return `1 / (1 + exp(-x))` of each float."""
    return _unary("sigmoid", input)


def logical_not(input: Tensor) -> Tensor:
    """Return a DT_BOOL tensor that is true where the input, of any dtype, is zero."""
    return _unary("logical_not", input)


def softmax(input: Tensor, dim: int) -> Tensor:
    """Return the softmax of floats over the valid length of `dim`."""
    formula, dtypes, _ = _TABLE["softmax"]
    x = accept.tensor("softmax", input, dtypes)
    axis = accept.axis("softmax", dim, x.dim)
    values = computed(formula, x._dtype, [valid_part(x)], axis)
    return result(values, shape_of(x), x._dtype)


def amax(input: Tensor, dim: int, keepdim: bool = False) -> Tensor:
    """Return the maximum over the valid length of `dim`. A vector gives the shape [1]."""
    return _reduced("amax", input, dim, keepdim)


def amin(input: Tensor, dim: int, keepdim: bool = False) -> Tensor:
    """Return the minimum over the valid length of `dim`. A vector gives the shape [1]."""
    return _reduced("amin", input, dim, keepdim)


def sum(input: Tensor, dim: int, keepdim: bool = False) -> Tensor:
    """Return the sum over the valid length of `dim`, in the input's dtype."""
    return _reduced("sum", input, dim, keepdim)


def where(condition: Tensor, input: Tensor | Scalar, other: Tensor | Scalar) -> Tensor:
    """Return `input` where a DT_BOOL condition holds, else `other`. Two scalars give DT_FP32."""
    mask = accept.tensor("where's condition", condition, _BOOL)
    branch = input if isinstance(input, Tensor) else other
    dtype = branch._dtype if isinstance(branch, Tensor) else DataType.DT_FP32
    branches = accept.like("where", input, dtype), accept.like("where", other, dtype)
    shape, parts = aligned("where", mask, *branches)
    return result(np.asarray(np.where(*parts), None, "C"), shape, dtype)
