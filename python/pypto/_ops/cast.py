"""`cast`, and its modes of rounding and saturation."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._core import arguments
from .._core.arrays import NUMPY_DTYPES, Array
from .._core.enums import DataType, Named
from .._core.errors import ParameterError
from .._tensor import Tensor, shape_of, valid_part
from .._tensor.results import result
from . import accept
from .numerics import Rounding, converted


class CastMode(Named):
    """How a float becomes an integer. RINT sends ties to even, and ROUND away from zero."""

    CAST_NONE = 0
    CAST_RINT = 1
    CAST_ROUND = 2
    CAST_FLOOR = 3
    CAST_CEIL = 4
    CAST_TRUNC = 5
    CAST_ODD = 6


class SaturationMode(Named):
    """Whether an integer out of range is clamped (ON) or wraps (OFF)."""

    ON = 0
    OFF = 1


CastMode.__module__ = SaturationMode.__module__ = "pypto"


def _half_away_from_zero(values: Array) -> Any:
    whole = np.trunc(values)  # Adding a half first would round 0.49999997 up.
    return np.where(np.abs(values - whole) >= 0.5, whole + np.sign(values), whole)


_ROUNDINGS: dict[CastMode, Rounding] = {
    CastMode.CAST_NONE: np.trunc,
    CastMode.CAST_RINT: np.rint,
    CastMode.CAST_ROUND: _half_away_from_zero,
    CastMode.CAST_FLOOR: np.floor,
    CastMode.CAST_CEIL: np.ceil,
    CastMode.CAST_TRUNC: np.trunc,
    CastMode.CAST_ODD: np.trunc,
}
_WRAP = SaturationMode.OFF
_TO_NEAREST_EVEN = (CastMode.CAST_NONE, CastMode.CAST_RINT)


def cast(
    input: Tensor,
    dtype: DataType,
    mode: CastMode = CastMode.CAST_NONE,
    satmode: SaturationMode = SaturationMode.OFF,
) -> Tensor:
    """Convert to another dtype, keeping the valid shape. To the same dtype, return the input.

    To an integer, `mode` rounds, `satmode` clamps or wraps, and NaN gives 0. To a float, values
    round to nearest even; a mode that asks otherwise is refused unless all of them are exact.
    """
    x = accept.tensor("cast", input)
    if type(dtype) is not DataType or type(mode) is not CastMode or satmode is not _WRAP:
        arguments.member("dtype", dtype, DataType)
        arguments.member("mode", mode, CastMode)
        arguments.member("satmode", satmode, SaturationMode)
    if dtype is x._dtype:
        return x
    target = NUMPY_DTYPES[dtype]
    source = valid_part(x)
    values = converted(source, target, _ROUNDINGS[mode], satmode is not _WRAP)
    if mode not in _TO_NEAREST_EVEN and target.kind not in "iub":
        _require_exact(source, values, dtype, mode)
    return result(values, shape_of(x), dtype)


def _require_exact(source: Array, values: Array, dtype: DataType, mode: CastMode) -> None:
    with np.errstate(all="ignore"):
        inexact = (converted(values, source.dtype) != source) & (source == source)
    if inexact.any():
        raise ParameterError(
            f"cast with {mode.name} takes only values that {dtype.name} holds exactly, and "
            f"{source[inexact][0]} is not one; use CAST_NONE or CAST_RINT to round to nearest"
        )
