"""Elementwise operations, reductions and operators."""

import operator

import numpy as np
import pytest
from kernel_tools import BF16, INF, NAN, assert_holds, counting, tensor

import pypto
from pypto import DTypeError, ParameterError

OPERATORS = [operator.add, operator.sub, operator.mul, operator.truediv]
FLOATS = [np.float32, np.float16, BF16]


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("apply", OPERATORS)
@pytest.mark.parametrize("kind", [float, np.float64, np.float32, np.int8, pypto.SymbolicScalar])
def test_a_scalar_is_rounded_first_and_goes_on_either_side(dtype, apply, kind):
    x = np.random.default_rng(0).standard_normal(99).astype(dtype)
    number = kind(3.1) if issubclass(kind, float | np.floating) else kind(3)
    wide, rounded = x.astype(np.float32), np.float32(dtype(float(number)))

    @pypto.jit
    def kernel(x: pypto.Tensor):
        assert_holds(apply(x, number), apply(wide, rounded).astype(dtype))
        assert_holds(apply(number, x), apply(rounded, wide).astype(dtype))

    kernel(x)


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_floats_agree_with_torch_in_fp32_rounded_once(torch, dtype):
    x = (torch.randn(5, 300, generator=torch.manual_seed(0)) * 4).to(getattr(torch, dtype))
    for name, *dim in [("abs",), ("exp",), ("sigmoid",), ("softmax", 0), ("sum", 1), ("amin", 1)]:
        result = getattr(pypto, name)(pypto.from_torch(x), *dim).torch()
        torch.testing.assert_close(result, getattr(torch, name)(x.float(), *dim).to(x.dtype))


def test_a_narrow_sum_does_not_stall():
    for dtype in (np.float16, BF16):
        assert pypto.sum(tensor(np.ones((4096, 2)), dtype), 0).tolist() == [4096, 4096]


def test_integers_wrap():
    x = tensor([32767, 2], np.int16)
    assert_holds(x + 1, [-32768, 3])
    assert_holds(x * x, [1, 4])
    assert_holds(x - 65537, [32766, 1])
    assert_holds(pypto.sum(x, 0), [-32767])
    assert pypto.sum(x, 0).numpy().dtype == np.int16


def test_ieee_results_come_without_warnings():
    x = tensor([0, 6e4, -6e4], np.float16)
    with np.errstate(all="raise"):
        assert_holds(x / 0, [NAN, INF, -INF])
        assert_holds(x + x, [0, INF, -INF])
        assert_holds(x * 1e9, [NAN, INF, -INF])
        assert_holds(pypto.exp(x), [1, INF, 0])
        assert_holds(pypto.sigmoid(x), [0.5, 1, 0])
        assert_holds(pypto.softmax(x, 0), [0, 1, 0])
        assert_holds(pypto.amax(x / x, 0), [NAN])


def test_reductions():
    x = counting(2, 3, valid=[2, 2]) - 9
    assert_holds(pypto.amax(x, -1), [-8, -5])
    assert_holds(pypto.amin(x, 0, True), [[-9, -8, 0]], [1, 2])
    assert_holds(pypto.sum(counting(4), 0), [6])
    assert_holds(pypto.sum(counting(4), 0, keepdim=True), [6])
    assert_holds(pypto.amax(counting(2, 3, valid=[2, 0]), 1), [0, 0], [0])


def test_logical_not_and_where():
    for dtype in (*FLOATS, np.float64):
        mask = pypto.logical_not(tensor([0, -0.0, NAN, 2], dtype))
        assert mask.dtype is pypto.DT_BOOL and mask.tolist() == [True, True, False, False]
    mask = pypto.logical_not(tensor([[0], [1]], np.uint64))
    x = tensor([5, 6], np.int8)
    for branches, dtype, expected in [
        ((x, -1), pypto.DT_INT8, [[5, 6], [-1, -1]]),
        ((-1, x), pypto.DT_INT8, [[-1, -1], [5, 6]]),
        ((1, 2), pypto.DT_FP32, [[1], [2]]),
    ]:
        chosen = pypto.where(mask, *branches)
        assert chosen.dtype is dtype and chosen.tolist() == expected


def test_tensors_of_no_axes():
    x = tensor(2)
    assert_holds(pypto.where(pypto.logical_not(x), x, pypto.abs(1 - x * x)), 3)
    assert_holds(pypto.cast(x, pypto.DT_INT8, satmode=pypto.SaturationMode.ON), 2)


X, INTS, MASK = counting(2, 3), counting(3, dtype=np.int32), tensor([1], bool)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: X + INTS, DTypeError, "add.*DT_FP32 and DT_INT32"),
        (lambda: INTS * 2.0, DTypeError, "mul.*2.0"),
        (lambda: 2.0 - INTS, DTypeError, "sub"),
        (lambda: INTS / 2, DTypeError, "div.*DT_INT32"),
        (lambda: pypto.abs(INTS), DTypeError, "abs"),
        (lambda: pypto.softmax(INTS, 0), DTypeError, "softmax"),
        (lambda: pypto.sum(tensor([1], np.int8), 0), DTypeError, "sum.*DT_INT8"),
        (lambda: pypto.add(tensor([1], np.float64), 1), DTypeError, "DT_DOUBLE"),
        (lambda: pypto.where(X, 1, 2), DTypeError, "DT_BOOL"),
        (lambda: pypto.where(MASK, X, INTS), DTypeError, "where"),
        (lambda: pypto.where(MASK, 0.5, INTS), DTypeError, "0.5"),
        (lambda: X + counting(2), ParameterError, r"add.*\[2, 3\] and \[2\]"),
        (lambda: pypto.amax(X, 2), ParameterError, "amax.*dim=2"),
        (lambda: pypto.sum(X, (0, 1)), TypeError, "dim"),
        (lambda: pypto.add(X, np.ones(3, np.float32)), TypeError, "from_numpy"),
        (lambda: pypto.exp(np.ones(3, np.float32)), TypeError, "from_numpy"),
        (lambda: X + True, TypeError, "bool"),
    ],
)
def test_mistakes_name_the_operation_and_the_values(call, error, words):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.parametrize("apply", OPERATORS)
def test_an_operator_with_an_array_is_numpys_outside_a_kernel_and_refused_in_one(apply):
    x, array = tensor([1, 2]), np.float32([4, 8])
    for pair in [(x, array), (array, x)]:
        result = apply(*pair)
        assert type(result) is np.ndarray and (result == apply(*map(np.asarray, pair))).all()
        with pytest.raises(TypeError, match="from_numpy"):
            pypto.jit(lambda a, b: apply(a, b))(*pair)


@pytest.mark.parametrize("apply", OPERATORS)
@pytest.mark.parametrize("number", [np.float32(2), np.float64(2), np.int64(2)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32, np.int64])
def test_an_operator_with_a_numpy_scalar_is_numpys_outside_a_kernel(apply, number, dtype):
    x = tensor([1, 4], dtype)
    for pair in [(x, number), (number, x)]:
        result = apply(*pair)
        assert type(result) is np.ndarray and (result == apply(*map(np.asarray, pair))).all()
    assert type(apply(tensor([1, 4]), 2.0)) is pypto.Tensor


def test_numpys_error_state_neither_reaches_an_operation_nor_is_changed_by_it():
    with np.errstate(all="raise"):
        assert pypto.div(tensor([1]), 0.0).tolist() == [np.inf]
        assert pypto.cast(tensor([1e9]), pypto.DT_FP16).tolist() == [np.inf]
        assert set(np.geterr().values()) == {"raise"}


def test_numpys_functions_still_take_tensors():
    x, total = tensor([1, 4]), np.zeros(2)
    total += x
    assert np.sqrt(x).tolist() == [1, 2] and np.sum(x) == 5 and (total == x).all()
    assert np.add(x, x).tolist() == np.multiply(2, x).tolist() == [2, 8]
    assert np.sum(x, where=tensor([0, 1], bool)) == 4 and (np.float32(2) < x).tolist() == [0, 1]
    with pytest.raises(TypeError):
        np.sqrt(total, out=x)
    for function, *rest in [
        (np.sum, 0),
        (np.reshape, (2, 1)),
        (np.transpose,),
        (np.clip, 2, 3),
        (np.round,),
        (np.amax,),
    ]:
        result = function(x, *rest)
        assert not isinstance(result, pypto.Tensor)
        np.testing.assert_array_equal(result, function(x.numpy(), *rest))


def test_other_operators_stay_undefined():
    for apply in (operator.mod, operator.and_, operator.or_, operator.lshift, operator.lt):
        with pytest.raises(TypeError):
            apply(X, X)
    for apply in (operator.invert, abs):
        with pytest.raises(TypeError):
            apply(X)
