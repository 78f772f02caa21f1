"""`cast`, against exact arithmetic on fractions."""

import math
from fractions import Fraction

import numpy as np
import pytest
from kernel_tools import BF16, INF, NAN, assert_holds, counting, tensor

import pypto
from pypto import CastMode, SaturationMode

INTEGERS = [dtype for dtype in pypto.DataType if "INT" in dtype.name]
ROUNDINGS = {
    CastMode.CAST_NONE: math.trunc,
    CastMode.CAST_RINT: round,
    CastMode.CAST_ROUND: lambda x: math.trunc(x + Fraction(1 if x > 0 else -1, 2)),
    CastMode.CAST_FLOOR: math.floor,
    CastMode.CAST_CEIL: math.ceil,
    CastMode.CAST_TRUNC: math.trunc,
    CastMode.CAST_ODD: math.trunc,
}


def limits(dtype):
    info = np.iinfo(pypto.Tensor([], dtype).numpy().dtype)
    return info.min, info.max


def fitted(number, dtype, satmode):
    low, high = limits(dtype)
    if satmode is SaturationMode.ON:
        return min(max(number, low), high)
    return (number - low) % (high - low + 1) + low


def test_the_enumerations():
    assert [*ROUNDINGS] == [*range(7)] and [SaturationMode.ON, SaturationMode.OFF] == [0, 1]


@pytest.mark.parametrize("satmode", SaturationMode)
@pytest.mark.parametrize("source", [np.float32, np.float16, BF16, np.float64])
def test_a_float_is_rounded_and_then_clamped_or_wrapped(source, satmode):
    sizes = [0, 0.49999997, 0.5, 1.5, 2.5, 127.5, 128.5, 255.5, 300, 8388609, 3e9, 1.5e19, 1e30]
    sizes = [size for size in [*sizes, 2**31, 2**63, 2**64] if source != np.float16 or size < 6e4]
    x = tensor([float(sign * size) for size in sizes for sign in (1, -1)], source)
    for dtype in INTEGERS:
        for mode, rounding in ROUNDINGS.items():
            expected = [fitted(rounding(Fraction(v)), dtype, satmode) for v in x.tolist()]
            assert pypto.cast(x, dtype, mode, satmode).tolist() == expected, (dtype, mode)


@pytest.mark.parametrize("satmode", SaturationMode)
@pytest.mark.parametrize("source", INTEGERS)
def test_between_integers(source, satmode):
    x = pypto.Tensor([4], source)
    low, high = limits(source)
    x[:] = [low, high, high // 2 + 1, 5]
    for dtype in INTEGERS:
        expected = [fitted(number, dtype, satmode) for number in x.tolist()]
        assert pypto.cast(x, dtype, satmode=satmode).tolist() == expected, dtype


@pytest.mark.parametrize("mode", CastMode)
def test_nan_and_the_infinities(mode):
    x = tensor([NAN, INF, -INF])
    assert pypto.cast(x, pypto.DT_INT8, mode, SaturationMode.ON).tolist() == [0, 127, -128]
    assert pypto.cast(x, pypto.DT_INT32, mode).tolist() == [0, 0, 0]
    assert_holds(pypto.cast(x, pypto.DT_BF16, mode), [NAN, INF, -INF])


@pytest.mark.parametrize("mode", [CastMode.CAST_NONE, CastMode.CAST_RINT])
def test_to_a_float_rounds_once_to_nearest_even(mode):
    assert_holds(pypto.cast(tensor([2049, 2051, 7e4]), pypto.DT_FP16, mode), [2048, 2052, INF])
    # By way of FP32, each of these would land on a tie and go the wrong way.
    near_ties = np.array([2**30 + 2**22 + 1, 2**30 + 3 * 2**22 - 1])
    for source in (np.int32, np.int64, np.float64):
        for sign in (1, -1):
            x = tensor(sign * near_ties, source)
            assert_holds(pypto.cast(x, pypto.DT_BF16, mode), [sign * (2**30 + 2**23)] * 2)


@pytest.mark.parametrize("mode", [*CastMode][2:])
def test_other_modes_to_a_float_need_exact_values(mode):
    x = tensor([-2048, 7, 2049], np.int32, valid=[2])
    assert_holds(pypto.cast(x, pypto.DT_FP16, mode), [-2048, 7, 0], [2])
    for inexact in (tensor([2049], np.int32), tensor([2**63 - 1], np.int64), tensor([0.1])):
        with pytest.raises(pypto.ParameterError, match=mode.name):
            pypto.cast(inexact, pypto.DT_FP16, mode)


def test_bools_the_same_dtype_and_bad_arguments():
    x = counting(3)
    assert pypto.cast(x, pypto.DT_FP32, CastMode.CAST_CEIL) is x
    flags = pypto.cast(x, pypto.DT_BOOL)
    for dtype in pypto.DataType:
        assert pypto.cast(flags, dtype, CastMode.CAST_FLOOR).tolist() == [0, 1, 1]
    for bad in [(np.float16,), (pypto.DT_INT8, SaturationMode.ON)]:
        with pytest.raises(TypeError):
            pypto.cast(x, *bad)
