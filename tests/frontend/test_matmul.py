"""`matmul`."""

from types import MappingProxyType

import numpy as np
import pytest
from kernel_tools import BF16, INF, assert_holds, counting, tensor

import pypto
from pypto import DT_FP16, DT_FP32, DT_INT32, DTypeError, ParameterError


@pytest.mark.parametrize("a_trans", [False, True])
@pytest.mark.parametrize("b_trans", [False, True])
def test_flags_broadcasting_and_valid_shapes(a_trans, b_trans):
    def operand(data, valid, swapped):
        order = [0, 1, 3, 2] if swapped else [0, 1, 2, 3]
        return tensor(data.transpose(order), valid=[valid[axis] for axis in order])

    a, b = counting(2, 1, 3, 5).numpy(), counting(1, 4, 6, 7).numpy()
    expected = np.zeros((2, 4, 3, 7))
    expected[:, :3, :2, :6] = a[..., :2, :4] @ b[:, :3, :4, :6]
    factors = operand(a, [2, 1, 2, 4], a_trans), operand(b, [1, 3, 4, 6], b_trans)
    product = pypto.matmul(*factors, DT_FP32, a_trans=a_trans, b_trans=b_trans)
    assert_holds(product, expected, [2, 3, 2, 6])


@pytest.mark.parametrize("dtype", [np.float16, BF16])
def test_narrow_floats_are_summed_in_fp32(dtype):
    ones = tensor(np.ones((1, 4097)), dtype)
    assert_holds(pypto.matmul(ones, ones, DT_FP32, b_trans=True), [[4097]])
    assert_holds(pypto.matmul(ones, ones, ones.dtype, b_trans=True), [[4096]])


@pytest.mark.parametrize("inner", [0, 1024, 1025, 5120])
def test_int8_is_exact(inner):
    random = np.random.default_rng(inner)
    a, b = random.integers(-128, -120, (3, inner)), random.integers(-128, -120, (inner, 4))
    product = pypto.matmul(tensor(a, np.int8), tensor(b, np.int8), DT_INT32)
    assert product.tolist() == (a @ b).tolist()


def test_relu_comes_before_a_scale_that_is_cut_to_ten_bits():
    a, b = tensor([[3], [-3], [127]], np.int8), tensor([[1, 127]], np.int8)
    relu = {"relu_type": pypto.ReLuType.RELU}
    shared = MappingProxyType({**relu, "scale": -(8 + 2**-7 - 2**-16)})
    scaled = pypto.matmul(a, b, DT_FP16, extend_params=shared)
    assert_holds(scaled, [[-24, -3048], [0, 0], [-1016, -INF]])
    unscaled = pypto.matmul(a, b, DT_INT32, extend_params={**relu, "scale": 0.0})
    assert unscaled.tolist() == [[3, 381], [0, 0], [127, 16129]]
    assert [pypto.ReLuType.NO_RELU, pypto.ReLuType.RELU] == [0, 1]


@pytest.mark.parametrize("lengths", [(2, 4), (4, 3), (0, 4)])
@pypto.options(poison=True)
def test_the_shorter_valid_inner_length_counts(lengths):
    a, b = counting(2, 4, valid=[2, lengths[0]]) + 1, counting(4, 3, valid=[lengths[1], 3]) + 1
    inner = min(lengths)
    assert_holds(a @ b, a.numpy()[:, :inner] @ b.numpy()[:inner])


def test_fp32_is_rounded_once_to_a_narrow_output():
    a, b = tensor([[2049, 2]]), tensor([[1], [1]])
    assert_holds(pypto.matmul(a, b, DT_FP16), [[2052]])
    assert_holds(pypto.matmul(a, b, pypto.DT_BF16), [[2048]])


@pytest.mark.parametrize(
    ("dtype", "bias_dtype", "out"),
    [
        (np.float32, np.float32, DT_FP32),
        (np.float16, np.float16, DT_FP16),
        (BF16, np.float32, DT_FP32),
        (BF16, BF16, pypto.DT_BF16),
        (np.int8, np.int32, DT_INT32),
    ],
)
def test_the_bias_comes_before_the_relu(dtype, bias_dtype, out):
    a, b = tensor([[[1], [-2]]] * 2, dtype), tensor([[[1, 2, 3]]], dtype)
    extension = {"bias_tensor": tensor([[3, -3, 1]], bias_dtype, [1, 2]), "relu_type": 1}
    product = pypto.matmul(a, b, out, extend_params=extension)
    assert_holds(product, [[[4, 0, 0], [1, 0, 0]]] * 2, [2, 2, 2])
    assert (a @ b).dtype is (DT_INT32 if dtype is np.int8 else a.dtype)


def test_the_bias_comes_before_the_scale():
    extension = {"bias_tensor": tensor([[4]], np.int32), "scale": 0.5}
    two = tensor([[2]], np.int8)
    assert_holds(pypto.matmul(two, two, DT_FP16, extend_params=extension), [[4]])


X, INT8 = counting(2, 2), counting(2, 2, dtype=np.int8)


@pytest.mark.parametrize(
    ("a", "b", "out", "options", "error"),
    [
        (X, INT8, DT_FP32, {}, DTypeError),
        (X, X, DT_INT32, {}, DTypeError),
        (X, X, DT_FP32, {"extend_params": {"scale_tensor": X}}, ParameterError),
        (X, X, DT_FP32, {"extend_params": {"bias_tensor": 1.0}}, TypeError),
        (X, X, DT_FP16, {"extend_params": {"bias_tensor": tensor([[1, 1]], BF16)}}, DTypeError),
        (INT8, INT8, DT_INT32, {"extend_params": {"bias_tensor": tensor([[1, 1]])}}, DTypeError),
        (INT8, INT8, DT_FP32, {}, DTypeError),
        (INT8, INT8, DT_FP16, {}, DTypeError),
        (tensor([[1]], np.int32), tensor([[1]], np.int32), DT_INT32, {}, DTypeError),
        (INT8, INT8, DT_INT32, {"extend_params": {"scale": 2.0}}, ParameterError),
        (X, X, DT_FP32, {"extend_params": {"scale": 2.0}}, ParameterError),
        (X, X, DT_FP32, {"extend_params": {"bias_tensor": X}}, ParameterError),
        (X, X, DT_FP32, {"extend_params": {"relu_type": 2}}, ParameterError),
        (X, X, DT_FP32, {"c_matrix_nz": True}, ParameterError),
        (X, counting(1, 2), DT_FP32, {}, ParameterError),
        (X, counting(1, 2, 2), DT_FP32, {}, ParameterError),
        (counting(2), counting(2), DT_FP32, {}, ParameterError),
        (counting(1, 1, 1, 1, 1), counting(1, 1, 1, 1, 1), DT_FP32, {}, ParameterError),
        (counting(2, 1, 1), counting(3, 1, 1), DT_FP32, {}, ParameterError),
        (X, 2.0, DT_FP32, {}, TypeError),
    ],
)
def test_refusals(a, b, out, options, error):
    with pytest.raises(error):
        pypto.matmul(a, b, out, **options)
