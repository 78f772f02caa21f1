"""The table of arithmetic: each operation's formula, dtypes and meaning."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._core import arguments
from .._core.arrays import Array
from .._core.enums import DataType
from .._tensor import Tensor, shape_of, valid_part
from . import accept
from .accept import ANY_DTYPE, FLOATS, NUMBERS, Scalar
from .forms import binary, combined, precise_binary, precise_unary, reduction, unary
from .numerics import computed

_BOOL = DataType.DT_BOOL
_DIVISIBLE = (*FLOATS, DataType.DT_INT32, DataType.DT_INT8, DataType.DT_UINT8)
_ONE = np.ones((), np.float32)
_MOST_DECIMALS = 99  # FP32 has no digit beyond, and a double still holds every scaled value.


def _relu(x: Array) -> Any:
    return np.maximum(x, x.dtype.type(0))


def _rsqrt(x: Array) -> Any:
    return np.reciprocal(np.sqrt(x))


def _sigmoid(x: Array) -> Any:
    return np.reciprocal(np.exp(-x) + _ONE)


add = binary("add(input_tensor)", np.add, NUMBERS, "the sum")
sub = binary("sub(input_tensor)", np.subtract, NUMBERS, "the difference")
mul = binary("mul(input_tensor)", np.multiply, NUMBERS, "the product")
div = precise_binary("div", np.divide, FLOATS, "the correctly rounded quotient")
floor_div = binary("floor_div", np.floor_divide, _DIVISIBLE, "the quotient, rounded down")
pow = precise_binary("pow(base)", np.power, FLOATS, "the power")
maximum = binary("maximum", np.maximum, NUMBERS, "the larger, or any NaN", scalar_first=True)
minimum = binary("minimum", np.minimum, NUMBERS, "the smaller, or any NaN", scalar_first=True)

lt = binary("lt", np.less, NUMBERS, "`input < other`", _BOOL)
le = binary("le", np.less_equal, NUMBERS, "`input <= other`", _BOOL)
gt = greater = binary("gt", np.greater, NUMBERS, "`input > other`", _BOOL)
ge = binary("ge", np.greater_equal, NUMBERS, "`input >= other`", _BOOL)
eq = binary("eq", np.equal, NUMBERS, "`input == other`", _BOOL)
ne = binary("ne", np.not_equal, NUMBERS, "`input != other`", _BOOL)

abs = unary("abs(a)", np.abs, FLOATS, "the magnitude")
neg = unary("neg(a)", np.negative, NUMBERS, "`-a`")
relu = unary("relu(a)", _relu, NUMBERS, "`maximum(a, 0)`")
sigmoid = unary("sigmoid", _sigmoid, FLOATS, "`1 / (1 + exp(-input))`")
logical_not = unary("logical_not", np.logical_not, ANY_DTYPE, "`input == 0`", _BOOL)
exp = precise_unary("exp", np.exp, FLOATS, "e to that power")
log = precise_unary("log", np.log, FLOATS, "the natural logarithm")
sqrt = precise_unary("sqrt", np.sqrt, FLOATS, "the square root")
rsqrt = precise_unary("rsqrt", _rsqrt, FLOATS, "`1 / sqrt(input)`")
reciprocal = precise_unary("reciprocal(a)", np.reciprocal, FLOATS, "`1 / a`")

amax = reduction("amax", np.maximum, NUMBERS, "the maximum")
amin = reduction("amin", np.minimum, NUMBERS, "the minimum")
sum = reduction("sum", np.add, NUMBERS, "the sum")


def softmax(input: Tensor, dim: int) -> Tensor:
    """Return the softmax of floats over the valid length of `dim`."""
    x = accept.tensor("softmax", input, FLOATS)
    axis = accept.axis("softmax", dim, x.dim)
    return computed(_softmax, [valid_part(x)], shape_of(x), x._dtype, axis)


def _softmax(x: Array, axis: int) -> Any:
    powers = np.exp(x - x.max(axis, keepdims=True, initial=-np.inf))
    return powers / powers.sum(axis, keepdims=True)


def round(input: Tensor, decimals: int = 0) -> Tensor:
    """Return each float rounded to so many decimals, ties to even."""
    x = accept.tensor("round", input, FLOATS)
    places = max(-_MOST_DECIMALS, min(arguments.integer("decimals", decimals), _MOST_DECIMALS))
    return computed(_round, [valid_part(x)], shape_of(x), x._dtype, places)


def _round(x: Array, decimals: int) -> Any:
    rounded = np.round(x, decimals)
    fits = np.isfinite(rounded)  # Scaling by the power of ten may overflow FP32.
    return rounded if fits.all() else np.where(fits, rounded, np.round(x.astype(float), decimals))


def clip(
    input: Tensor, min: Tensor | Scalar | None = None, max: Tensor | Scalar | None = None
) -> Tensor:
    """Return `minimum(maximum(input, min), max)`, for two scalars or two Tensors, or one bound."""
    x = accept.tensor("clip", input, NUMBERS)
    if min is not None and max is not None and isinstance(min, Tensor) != isinstance(max, Tensor):
        raise TypeError(
            f"clip got the bounds {arguments.described(min)} and {arguments.described(max)}; "
            "give two scalars or two Tensors, or use maximum and minimum"
        )
    for formula, bound in ((np.maximum, x if min is max is None else min), (np.minimum, max)):
        if bound is not None:
            x = combined("clip", formula, x._dtype, x, accept.like("clip", bound, x._dtype))
    return x


def where(condition: Tensor, input: Tensor | Scalar, other: Tensor | Scalar) -> Tensor:
    """Return `input` where a DT_BOOL condition holds, else `other`. Two scalars give DT_FP32."""
    mask = accept.tensor("where's condition", condition, (_BOOL,))
    branch = input if isinstance(input, Tensor) else other
    dtype = branch._dtype if isinstance(branch, Tensor) else DataType.DT_FP32
    branches = accept.like("where", input, dtype), accept.like("where", other, dtype)
    return combined("where", np.where, dtype, mask, *branches)
