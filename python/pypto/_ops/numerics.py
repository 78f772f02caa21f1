"""A device's arithmetic and conversions on NumPy arrays, without NumPy's warnings."""

import contextvars
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from .._core.arrays import NUMPY_DTYPES, Array
from .._core.enums import DataType
from .._tensor import Tensor, plain
from .._tensor.results import result

Rounding: TypeAlias = Callable[[Array], Array]

_FP32, _BF16 = NUMPY_DTYPES[DataType.DT_FP32], NUMPY_DTYPES[DataType.DT_BF16]
_asarray = np.asarray
_NARROW = frozenset({NUMPY_DTYPES[DataType.DT_FP16], _BF16})


class _ErrorState:
    """Stands for the quiet context under NumPy 1, which keeps its error state in the thread."""

    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return function(*arguments)


# NumPy 2 keeps its error state in the context, and entering one that is ready costs a tenth of
# `errstate`, which costs more than a small operation. A context serves one thread at a time.
_quiet: Callable[[], Any] = _ErrorState
if np.lib.NumpyVersion(np.__version__).major >= 2:
    _QUIET = contextvars.Context()
    _QUIET.run(np.seterr, all="ignore")
    _quiet = _QUIET.copy


def computed(
    formula: Callable[..., Any],
    operands: Sequence[Array],
    shape: tuple[int, ...] | None,
    dtype: DataType,
    *options: Any,
) -> Tensor:
    """Apply a formula to valid parts, widened, and round once to the result's valid part.

    A `shape` of None says that the result is wholly valid.
    """
    if operands[0].dtype in _NARROW:
        operands = list(map(_widened, operands))
    values, target = _quiet().run(formula, *operands, *options), NUMPY_DTYPES[dtype]
    if values.dtype is not target:
        values = _quiet().run(values.astype, target)
    values = _asarray(values, None, "C")
    return plain(values, dtype) if shape is None else result(values, shape, dtype)


def _widened(values: Array) -> Any:
    return _quiet().run(values.astype, _FP32)


def converted(
    values: Array, target: np.dtype[Any], rounding: Rounding = np.trunc, saturate: bool = False
) -> Array:
    """Return a copy in another dtype. `rounding` and `saturate` apply to an integer target."""
    copy: Array = _quiet().run(_converted, values, target, rounding, saturate)
    return copy


def _converted(values: Array, target: np.dtype[Any], rounding: Rounding, saturate: bool) -> Array:
    if target is not _FP32 and values.dtype in _NARROW:
        values = values.astype(_FP32)
    if target.kind in "iu" and values.dtype.kind != "b":
        return _to_integer(values, target, rounding, saturate)
    if target is _BF16 and values.dtype != _FP32:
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
