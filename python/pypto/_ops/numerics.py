"""A device's arithmetic and conversions on NumPy arrays, without NumPy's warnings."""

import contextvars
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from .._core.arrays import NUMPY_DTYPES, Array
from .._core.enums import DataType
from .._tensor import Tensor
from .._tensor.results import result

Rounding: TypeAlias = Callable[[Array], Array]

_FP32, _BF16 = NUMPY_DTYPES[DataType.DT_FP32], NUMPY_DTYPES[DataType.DT_BF16]
_NARROW = frozenset({NUMPY_DTYPES[DataType.DT_FP16], _BF16})

# NumPy 2 keeps its error state in the context, and entering one that is ready costs a tenth of
# `errstate`, which costs more than a small operation.
if np.lib.NumpyVersion(np.__version__).major >= 2:
    _QUIET = contextvars.Context()
    _QUIET.run(np.seterr, all="ignore")

    def _quietly(function: Callable[..., Array], *arguments: Any) -> Array:
        return _QUIET.copy().run(function, *arguments)  # A context serves one thread at a time.

else:

    def _quietly(function: Callable[..., Array], *arguments: Any) -> Array:
        with np.errstate(all="ignore"):
            return function(*arguments)


def computed(
    formula: Callable[..., Any],
    operands: Sequence[Array],
    shape: tuple[int, ...],
    dtype: DataType,
    *options: Any,
) -> Tensor:
    """Apply a formula to valid parts, widened, and round once to the result's valid part."""
    return result(
        _quietly(_computed, formula, NUMPY_DTYPES[dtype], operands, options), shape, dtype
    )


def _computed(
    formula: Callable[..., Any],
    target: np.dtype[Any],
    operands: Sequence[Array],
    options: tuple[Any, ...],
) -> Array:
    if operands[0].dtype in _NARROW:
        operands = [operand.astype(_FP32) for operand in operands]
    return np.asarray(formula(*operands, *options), target, "C")


def converted(
    values: Array, target: np.dtype[Any], rounding: Rounding = np.trunc, saturate: bool = False
) -> Array:
    """Return a copy in another dtype. `rounding` and `saturate` apply to an integer target."""
    return _quietly(_converted, values, target, rounding, saturate)


def _converted(values: Array, target: np.dtype[Any], rounding: Rounding, saturate: bool) -> Array:
    if target is not _FP32 and values.dtype in _NARROW:
        values = values.astype(_FP32)
    if target.kind in "iu" and values.dtype.kind != "b":
        return _to_integer(values, target, rounding, saturate)
    if target == _BF16 and values.dtype != _FP32:
        values = _fp32_off_false_ties(values)
    return values.astype(target, "C")


def _to_integer(values: Array, target: np.dtype[Any], rounding: Rounding, saturate: bool) -> Array:
    whole = np.asarray(rounding(values)) if values.dtype.kind == "f" else values
    result = (_wrapped(whole) if values.dtype.kind == "f" else whole).astype(target, order="C")
    if saturate:
        limits = np.iinfo(target)
        # Unlike the maximum itself, the power of two after it is exact in every float.
        result[whole >= limits.max + 1] = limits.max
        result[whole < limits.min] = limits.min
    return result


def _wrapped(whole: Array) -> Array:
    """Return whole floats modulo 2^64 as int64. NaN and the infinities give 0."""
    if np.abs(whole).max(initial=0) < 2.0**63:
        return whole.astype(np.int64)
    rest = np.nan_to_num(np.fmod(whole.astype(np.float64), 2.0**64))
    signed = rest - 2.0**64 * np.trunc(rest / 2.0**63)
    return np.asarray(signed).astype(np.int64)


def _fp32_off_false_ties(values: Array) -> Array:
    """Return FP32 that rounds to BF16 as the values themselves would.

    Rounding to FP32 may land halfway between two BF16 numbers; a step back breaks that tie.
    """
    near = values.astype(_FP32)
    bits = near.view(np.uint32)
    tie = ((bits & 0xFFFF) == 0x8000) & np.isfinite(near)
    exact, rounded = np.abs(values), np.abs(near).astype(values.dtype)
    bits += tie & (exact > rounded)
    bits -= tie & (exact < rounded)
    return near
