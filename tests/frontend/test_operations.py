"""The table of operations against torch, on partly valid operands, with zeros and with poison."""

import inspect
import operator
import pickle

import numpy as np
import pytest
from kernel_tools import BF16, INF, NAN, assert_holds, counting, tensor

import pypto
from pypto import DT_BOOL, DT_FP32, DT_INT8, DT_INT32, DTypeError, ParameterError, Tensor

FLOATS = [np.float32, np.float16, BF16]
NUMBERS = [*FLOATS, np.int16, np.int32]
COMPARISONS = ["lt", "le", "gt", "ge", "eq", "ne"]
BINARY = {
    **dict.fromkeys(["maximum", "minimum", "greater", *COMPARISONS], NUMBERS),
    "floor_div": [*FLOATS, np.int32, np.int8, np.uint8],
    "pow": FLOATS,
}
UNARY = {
    **dict.fromkeys(["relu", "neg"], NUMBERS),
    **dict.fromkeys(["sqrt", "rsqrt", "log", "reciprocal", "round"], FLOATS),
}


@pytest.fixture(params=[False, True], ids=["zeros", "poison"])
def poison(request):
    with pypto.options(poison=request.param):
        yield request.param


def cases(table):
    return [(name, dtype) for name, dtypes in table.items() for dtype in dtypes]


def sample(dtype, *shape, valid=None):
    """Return halves or ints with many ties. The floats include zero, NaN and the infinities."""
    choices = [-7, -2, -1, 1, 2, 3, 5]
    if dtype in FLOATS:
        choices += [0, 0.5, 1.5, -2.5, NAN, INF, -INF]
    return tensor(np.random.default_rng(shape).choice(choices, shape), dtype, valid)


def wide(x):
    """Return the data for torch, in the type that an operation computes in."""
    return x.torch().float() if x.torch().is_floating_point() else x.torch().clone()


def assert_agrees(result, expected, valid, poison):
    """Compare the valid part with a torch tensor's corner, and the rest with the filler."""
    data, corner = result.numpy(), tuple(map(slice, valid))
    assert (result.shape, result.valid_shape) == (list(expected.shape), valid)
    filler = np.iinfo(data.dtype).max if data.dtype.kind in "iu" else NAN
    wanted = np.full(data.shape, filler if poison else 0).astype(data.dtype)
    wanted[corner] = expected.numpy()[corner].astype(data.dtype)
    np.testing.assert_allclose(data.astype(float), wanted.astype(float), rtol=1e-6)


@pytest.mark.parametrize(("name", "dtype"), cases(UNARY))
def test_unary(torch, name, dtype, poison):
    x = sample(dtype, 9, 12, valid=[8, 10])
    result = getattr(pypto, name)(x)
    assert result.dtype is x.dtype
    assert_agrees(result, getattr(torch, name)(wide(x)), [8, 10], poison)


@pytest.mark.parametrize(("name", "dtype"), cases(BINARY))
def test_binary(torch, name, dtype, poison):
    x, y = sample(dtype, 4, 20, 1, valid=[3, 20, 1]), sample(dtype, 20, 30, valid=[19, 28])
    ours, theirs = getattr(pypto, name), getattr(torch, name.replace("_div", "_divide"))
    assert ours(x, y).dtype is (DT_BOOL if name in [*COMPARISONS, "greater"] else x.dtype)
    assert_agrees(ours(x, y), theirs(wide(x), wide(y)), [3, 19, 28], poison)
    assert_agrees(ours(y, 2), theirs(wide(y), torch.tensor(2)), [19, 28], poison)


@pytest.mark.parametrize("dtype", NUMBERS)
def test_clip(torch, dtype, poison):
    x, low, high = sample(dtype, 9, 12, valid=[8, 12]), sample(dtype, 12), sample(dtype, 9, 1)
    assert_agrees(x.clip(low[:], high), wide(x).clip(wide(low), wide(high)), [8, 12], poison)
    for bounds in [(-1, 2), (2, -1), (None, 2), (1, None)]:
        assert_agrees(x.clip(*bounds), wide(x).clip(*bounds), [8, 12], poison)
    assert not np.shares_memory(x.clip().numpy(), x.numpy())


def test_edges_of_the_arithmetic():
    assert_holds(pypto.maximum(0, tensor([-1, 5])), [0, 5])
    assert_holds(pypto.minimum(0, tensor([-1, 5], np.int16)), [-1, 0])
    assert_holds(pypto.clip(tensor([1, 2]), NAN, 3), [NAN, NAN])
    assert_holds(tensor([-3, 7], np.int32) // 2, [-2, 3])
    assert_holds(-tensor([-32768, 1], np.int16), [-32768, -1])
    assert_holds(pypto.round(tensor([1.26, 3e38, NAN]), 1), np.float32([1.3, 3e38, NAN]))
    assert_holds(pypto.round(tensor([25, 35]), -1), [20, 40])
    assert [tensor([1.5]).round(n).tolist() for n in (400, -400)] == [[1.5], [0]]


def test_a_precision_has_no_effect():
    x = counting(3) + 1
    for name, *rest in [("div", 3), ("pow", 3), ("reciprocal",), ("exp",), ("sqrt",), ("log",)]:
        call = getattr(x, name)
        expected = call(*rest).tolist()
        assert all(call(*rest, kind).tolist() == expected for kind in pypto.PrecisionType)
    assert pypto.rsqrt(x, precision_type=pypto.PrecisionType.INTRINSIC)[0] == 1


@pytest.mark.parametrize("name", [*COMPARISONS, "floordiv", "pow"])
@pytest.mark.parametrize("number", [2, 2.0, np.float32(2), np.int64(2), pypto.SymbolicScalar(2)])
@pypto.jit
def test_operators_in_a_kernel(name, number):
    apply, x = getattr(operator, name), tensor([1, 2, 3])
    data = x.numpy()
    assert_holds(apply(x, number), apply(data, 2))
    assert_holds(apply(number, x), apply(2, data))
    assert_holds(apply(+x, -x), apply(data, -data))
    for pair in [(x, data), (data, x)]:
        with pytest.raises(TypeError, match="from_numpy"):
            apply(*pair)


def test_tensors_compare_by_identity_outside_a_kernel_and_stay_hashable():
    @pypto.jit
    def kernel():
        assert {x: 1}[x] == 1 and x not in (None, "x") and x
        assert x[1:2] > 0 and not x[0:1] > 0
        with pytest.raises(ParameterError, match="neither true nor false"):
            bool(x > 0)

    x = counting(2)
    assert x in [counting(2), x] and x != counting(2)
    kernel()


def test_arange_zeros_and_ones():
    for bounds in [
        (4,),
        (2, 5),
        (1, 8, 3),
        (5, -5, -4),
        (2**31 - 3, 2**31 - 1),
        (0, 1, 0.1),
        (2.0,),
    ]:
        made, is_float = pypto.arange(*bounds), float in map(type, bounds)
        assert made.dtype is (DT_FP32 if is_float else DT_INT32)
        assert_holds(made, np.arange(*bounds).astype(made.numpy().dtype))
    assert pypto.arange(end=pypto.SymbolicScalar(2)).tolist() == [0, 1]
    with pypto.options(poison=True):
        assert_holds(pypto.zeros(2, 3), np.zeros((2, 3)))
    assert pypto.ones([2]).dtype is DT_FP32
    assert pypto.ones((1, 2), dtype=DT_BOOL).tolist() == [[True, True]]


def test_transpose_and_concat(torch, poison):
    x, y = sample(np.int8, 2, 3, 4, valid=[1, 3, 2]), sample(np.int8, 2, 5, 4, valid=[1, 5, 2])
    assert_agrees(x.transpose(0, -1), wide(x).transpose(0, -1), [2, 3, 1], poison)
    assert not np.shares_memory(x.transpose(1, 1).numpy(), x.numpy())
    joined = torch.cat([wide(x), wide(y), wide(x)], 1)
    assert_agrees(pypto.concat([x, y, x], -2), joined, [1, 11, 2], poison)
    assert pypto.concat([tensor([1])] * 128).shape == [128]


@pytest.mark.parametrize("dtype", [np.float32, BF16, np.int32])
@pytest.mark.parametrize(("reduce", "theirs"), [("add", "sum"), ("multiply", "prod"), (None, None)])
def test_scatter(torch, dtype, reduce, theirs, poison):
    x, src = counting(3, 4, dtype=dtype, valid=[2, 3]), counting(2, 4, dtype=dtype) + 100
    index = tensor([[2, 2, 0, 9], [1, 0, 1, 9]], np.int32, [2, 3])
    places = wide(index).long()[:, :3]
    for given, values in [(src, wide(src)), (3, torch.full_like(wide(src), 3))]:
        operands = wide(x), 1, places, values
        expected = torch.scatter_reduce(*operands, theirs) if reduce else torch.scatter(*operands)
        assert_agrees(x.scatter(1, index, given, reduce=reduce), expected, [2, 3], poison)
        assert_agrees(x.clone().scatter_(1, index, given, reduce=reduce), expected, [2, 3], poison)
    assert x.tolist() == counting(3, 4).tolist()


@pytest.mark.parametrize("index_dtype", [np.int16, np.int32, np.int64])
@pytest.mark.parametrize("shapes", [([8, 2], [6, 2]), ([2, 4, 1, 2], [2, 3, 1, 2])])
@pytest.mark.parametrize("valid", [[2, 3], [2, 2], [1, 3], [0, 3]])
def test_scatter_update(index_dtype, shapes, valid, poison):
    @pypto.jit
    def kernel(cache: Tensor):
        window = cache[0:]
        index = tensor(slots, index_dtype, valid)
        assert pypto.scatter_update(window, -2, index, counting(*shapes[1]) + 1) is window

    slots, expected = np.array([[7, 0, 3], [4, 6, 1]]), np.zeros((8, 2))
    corner = tuple(map(slice, valid))
    expected[slots[corner]] = np.arange(1, 13).reshape(2, 3, 2)[corner]
    kernel(cache := np.zeros(shapes[0], np.float32))
    assert cache.reshape(8, 2).tolist() == expected.tolist()


def test_scatter_update_writes_only_the_valid_part_of_its_source():
    cache, index = tensor(np.full((3, 2), 9)), tensor([[2, 0, -1]], np.int32)
    cache.scatter_update(-2, index, counting(3, 2, valid=[2, 1]))
    assert cache.tolist() == [[2, 9], [9, 9], [0, 9]]


def test_a_view_as_another_dtype():
    x = counting(2, 4)
    as_bytes = x.view(dtype=DT_INT8)
    assert_holds(as_bytes, x.numpy().view(np.int8))
    assert np.shares_memory(as_bytes.numpy(), x.numpy())
    tail = pypto.view(as_bytes, [3, 16], [0, 8], valid_shape=[2, 7]).view(dtype=DT_FP32)
    assert_holds(tail, [[2, 3, 0, 0], [6, 7, 0, 0], [0] * 4], [2, 1])
    for part, dtype in [(as_bytes[:, 1:5], DT_FP32), (x[:, ::2], DT_INT8)]:
        copy = part.view(dtype=dtype)
        assert copy.numpy().tobytes() == part.numpy().tobytes()
        with pytest.raises(ParameterError, match="had to copy"):
            copy[:] = 0


X, INTS, ROW = counting(2, 3), counting(2, 3, dtype=np.int32), tensor([[1, 0]], np.int32)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: pypto.maximum(1, 2), TypeError, "maximum.*int 1"),
        (lambda: pypto.minimum(0.5, INTS), DTypeError, "minimum.*0.5"),
        (lambda: pypto.lt(X, INTS), DTypeError, "lt.*DT_FP32 and DT_INT32"),
        (lambda: pypto.eq(X.gt(0), 1), DTypeError, "eq.*DT_BOOL"),
        (lambda: tensor([1], np.int16) // 2, DTypeError, "floor_div.*DT_INT16"),
        (lambda: INTS**2, DTypeError, "pow.*DT_INT32"),
        (lambda: -tensor([1], np.int8), DTypeError, "neg.*DT_INT8"),
        (lambda: INTS.sqrt(), DTypeError, "sqrt.*DT_INT32"),
        (lambda: X.log(1), TypeError, "precision_type.*1"),
        (lambda: X.clip(X, 1), TypeError, "clip.*int 1"),
        (lambda: INTS.round(), DTypeError, "round"),
        (lambda: X @ 2, TypeError, "matmul.*2"),
        (lambda: pypto.arange(0, 4, 0), ParameterError, r"arange\(0, 4, 0\)"),
        (lambda: pypto.arange(4, 4), ParameterError, r"arange\(4, 4, 1\)"),
        (lambda: pypto.arange(0, INF), ParameterError, "arange.*inf"),
        (lambda: pypto.arange(1e30), ParameterError, "no array"),
        (lambda: pypto.arange(2**31), ParameterError, "arange.*2147483648"),
        (lambda: pypto.arange(), TypeError, "arange"),
        (lambda: pypto.zeros(2, -1), ParameterError, r"\[2, -1\]"),
        (lambda: pypto.ones([2], DT_INT32), TypeError, "size"),
        (lambda: pypto.ones(2, DT_INT32), TypeError, "dtype="),
        (lambda: X.transpose(0, 2), ParameterError, "transpose.*2"),
        (lambda: pypto.ones([1] * 6).transpose(0, 1), ParameterError, "transpose.*5 axes"),
        (lambda: pypto.concat([X]), ParameterError, "concat got 1 "),
        (lambda: pypto.concat([X] * 129), ParameterError, "concat got 129"),
        (lambda: pypto.concat(X), TypeError, "concat"),
        (lambda: pypto.concat([X, INTS]), DTypeError, "concat"),
        (lambda: pypto.concat([X, counting(2, 2)]), ParameterError, r"concat.*\[2, 2\]"),
        (lambda: pypto.concat([X, counting(2)], 1), ParameterError, r"concat.*\[2\]"),
        (lambda: pypto.concat([X, counting(2, 3, valid=[2, 1])]), ParameterError, r"\[2, 1\]"),
        (lambda: pypto.concat([X, counting(2, 3, valid=[1, 3])]), ParameterError, "1 of 2"),
        (lambda: X.scatter_(0, ROW, 1, reduce="max"), ParameterError, "scatter_.*'max'"),
        (lambda: X.scatter(0, ROW + 1, 1), ParameterError, "scatter got the index 2"),
        (lambda: X.scatter_update(-1, ROW, X), ParameterError, "scatter_update.*-1"),
        (lambda: X.scatter_update(-2, ROW + 1, -X), ParameterError, "scatter_update.*index 2"),
        (lambda: X.scatter_update(-2, ROW - 1, -X), ParameterError, "scatter_update.*index -1"),
        (lambda: X.view([2, 3], [1, 0]).scatter_update(-2, ROW, -X), ParameterError, "index 1"),
        (lambda: X.scatter_update(-2, ROW[0], X), ParameterError, r"scatter_update.*\[2\]"),
        (lambda: X.scatter_update(-2, ROW, X[:1]), ParameterError, r"scatter_update.*\[1, 3\]"),
        (lambda: X.scatter_update(-2, ROW, INTS), DTypeError, "scatter_update"),
        (lambda: X.view(dtype=pypto.DT_INT64), ParameterError, r"view.*\[2, 3\]"),
        (lambda: X.view([1, 1], [0, 0], dtype=DT_INT8), TypeError, "view.*not both"),
    ],
)
def test_a_refusal_names_the_operation_and_the_values_and_writes_nothing(call, error, words):
    with pytest.raises(error, match=words):
        call()
    assert X.tolist() == [[0, 1, 2], [3, 4, 5]]


def test_each_operation_is_in_the_package_in_op_and_a_method():
    names = {*pypto.op.__all__, "abs", "pow", "round", "sum"}
    assert all(getattr(pypto, name) is getattr(pypto.op, name) for name in names)
    assert names - set(dir(Tensor)) == {"arange", "concat", "full", "ones", "zeros"}
    assert X.mul(2).sum(1, keepdim=True).cast(DT_INT32).tolist() == [[6], [24]]
    assert pickle.loads(pickle.dumps(pypto.relu)) is pypto.relu


def test_the_keywords_are_pyptos():
    assert pypto.pow(base=pypto.neg(a=X), other=2).tolist() == (X * X).tolist()
    assert pypto.add(input_tensor=X, other=X).tolist() == (2 * X).tolist()
    assert list(inspect.signature(pypto.reciprocal).parameters) == ["a", "precision_type"]
