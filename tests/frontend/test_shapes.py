"""The operations that make tensors, reshape them and write into them."""

import sys

import numpy as np
import pytest
from kernel_tools import INF, assert_holds, counting, tensor

import pypto
from pypto import DT_FP32, DT_INT32, DTypeError, ParameterError


def test_reshape_copies_the_declared_shape_and_forgets_the_valid_one():
    x = counting(2, 3, valid=[2, 2])
    assert_holds(pypto.reshape(x, [3, -1]), [[0, 1], [0, 3], [4, 0]])
    assert_holds(pypto.reshape(x, (6,), valid_shape=[5]), [0, 1, 0, 3, 4, 0], [5])
    assert_holds(pypto.reshape(pypto.view(counting(2), [4], [1]), [2, 2]), [[1, 0], [0, 0]])
    whole = counting(4)
    assert not np.shares_memory(pypto.reshape(whole, [4]).numpy(), whole.numpy())


@pytest.mark.parametrize("poison", [False, True])
def test_reshape_refolds_a_valid_part_into_one_as_large(poison):
    x = pypto.view(tensor([[1, 2, 3], [4, 5, 6]]), [2, 4], [0, 0])
    with pypto.options(poison=poison):
        flat = pypto.reshape(x, [1, 8], valid_shape=[1, 6])
        assert flat.topk(2).values.tolist() == [[6, 5]]
        folded = pypto.reshape(flat, [4, 2], valid_shape=[3, 2])
        assert folded.tolist()[:3] == [[1, 2], [3, 4], [5, 6]]
        assert (
            pypto.reshape(folded, [2, 4], valid_shape=[2, 3])[:, :3].tolist() == x[:, :3].tolist()
        )


def test_reshape_in_place_shares_what_it_can():
    x = counting(2, 3)
    alias = pypto.reshape(x, [-1], inplace=True)
    assert alias.shape == [6] and x.shape == [2, 3] and np.shares_memory(alias.numpy(), x.numpy())
    for part, data in [(x[:, :2], [0, 1, 3, 4]), (pypto.view(x, [1, 4], [1, 0]), [3, 4, 5, 0])]:
        copy = pypto.reshape(part, [4], inplace=True)
        assert copy.tolist() == data and not np.shares_memory(copy.numpy(), x.numpy())


def test_unsqueeze_and_clone_keep_the_valid_shape():
    x = counting(2, 3, valid=[1, 2])
    for dim, valid in [(0, [1, 1, 2]), (-3, [1, 1, 2]), (2, [1, 2, 1]), (-1, [1, 2, 1])]:
        assert_holds(pypto.unsqueeze(x, dim), np.expand_dims([[0, 1, 0], [0] * 3], dim), valid)
    copy = pypto.clone(x)
    x[:] = 9
    assert_holds(copy, [[0, 1, 0], [0, 0, 0]], [1, 2])


def test_expand_clone():
    x = tensor([[1], [2]], valid=[1, 1])
    assert_holds(pypto.expand_clone(x, [2, 3]), [[1, 1, 1], [0, 0, 0]], [1, 3])
    assert_holds(pypto.expand_clone(x, [2, 3], valid_shape=[2, 2]), [[1, 1, 0], [0] * 3], [2, 2])
    assert pypto.expand_clone(tensor([[1]], valid=[1, 0]), [2, 3]).valid_shape == [2, 0]


@pytest.mark.parametrize(
    ("value", "dtype", "expected"),
    [
        (-sys.float_info.max, DT_FP32, -INF),
        (10**400, pypto.DT_BF16, INF),
        (1e5, pypto.DT_FP16, INF),
        (pypto.SymbolicScalar(3), DT_FP32, 3),
        (-2.9, DT_INT32, -2),
        (2**64 + 257, pypto.DT_INT8, 1),
        (np.int64(-1), pypto.DT_UINT8, 255),
        (True, pypto.DT_BOOL, 1),
    ],
    ids=lambda value: str(value)[:20],
)
def test_full_converts_silently(value, dtype, expected):
    filled = pypto.full([3], value, dtype, valid_shape=[2])
    assert filled.dtype is dtype
    assert_holds(filled, [expected, expected, 0], [2])


def test_full_keeps_the_sign_of_zero():
    signs = [np.signbit(pypto.full([], zero, DT_FP32).numpy()) for zero in (0.0, -0.0, 0.0)]
    assert signs == [False, True, False]


@pytest.mark.parametrize(
    "call",
    [
        lambda x: pypto.reshape(x, [4]),
        lambda x: pypto.reshape(x, [-1, -1]),
        lambda x: pypto.reshape(x, [-2, -3]),
        lambda x: pypto.reshape(x, [4, -1]),
        lambda x: pypto.reshape(x, [0, -1]),
        lambda x: pypto.reshape(x, [6], valid_shape=[7]),
        lambda x: pypto.reshape(x, [6], valid_shape=[6], inplace=True),
        lambda x: pypto.unsqueeze(x, 3),
        lambda x: pypto.unsqueeze(x, -4),
        lambda x: pypto.expand_clone(x, [4, 3]),
        lambda x: pypto.expand_clone(x, [1, 2, 3]),
        lambda x: pypto.expand_clone(x, [2, 3], valid_shape=[2]),
        lambda x: pypto.full([-1], 0, DT_FP32),
        lambda x: pypto.full([2**62, 4], 0, DT_FP32),
        lambda x: pypto.full([2], 0, DT_FP32, valid_shape=[-1]),
    ],
)
def test_bad_shapes(call):
    with pytest.raises(ParameterError):
        call(counting(2, 3))


def test_assemble_copies_the_valid_part_and_drops_what_falls_outside():
    dst = tensor(np.full((3, 3), -1), valid=[1, 1])
    assert pypto.assemble(counting(3, 3, valid=[1, 2]), [0, 0], dst) is None
    pypto.assemble(src=counting(2, 2) + 5, offsets=(2, 2), dst=dst, parallel=True)
    pypto.assemble(counting(2, 2), [7, 0], dst)
    assert_holds(dst, [[0, 1, -1], [-1, -1, -1], [-1, -1, 5]], [1, 1])


def test_assemble_takes_a_list_in_turn():
    pieces = [(tensor([1, 1]), [0]), (tensor([2, 2]), [1])]
    for call in (
        lambda dst: pypto.assemble(pieces, dst),
        lambda dst: pypto.assemble(pieces, dst, True),
        lambda dst: pypto.assemble(tuple(pieces), dst=dst, parallel=True),
    ):
        call(dst := pypto.Tensor([4]))
        assert dst.tolist() == [1, 2, 2, 0]


def test_writes_to_a_view_reach_the_tensor_beneath_and_may_overlap():
    x = counting(5)
    pypto.assemble(x, [1], x)
    assert x.tolist() == [0, 0, 1, 2, 3]
    overhanging = pypto.view(x, [4], [3])
    pypto.assemble(tensor([7, 7, 7]), [0], overhanging[1:])
    pypto.scatter_(overhanging, 0, tensor([0], np.int32), 6)
    assert x.tolist() == [0, 0, 1, 6, 7]


@pytest.mark.parametrize(
    ("piece", "error"),
    [
        ((tensor([1], np.int32), [0]), DTypeError),
        ((tensor([[1]]), [0]), ParameterError),
        ((tensor([1]), [-1]), ParameterError),
        ((tensor([1]), [0, 0]), ParameterError),
        ((np.ones(1, np.float32), [0]), TypeError),
        (tensor([1, 0]), TypeError),
    ],
)
def test_a_refused_assemble_writes_nothing(piece, error):
    dst = pypto.Tensor([2])
    with pytest.raises(error):
        pypto.assemble([(tensor([1]), [0]), piece], dst)
    assert dst.tolist() == [0, 0]


@pytest.mark.parametrize("dim", [0, 1, -1])
@pytest.mark.parametrize("index_dtype", [np.int32, np.int64])
def test_scatter_is_torchs(torch, dim, index_dtype):
    index = np.argsort(np.random.default_rng(0).random((3, 3, 3)), dim)[:2, :2, :2]
    for src in (counting(3, 2, 4) + 100, -1.5):
        x = counting(3, 4, 3)
        expected = x.torch().clone()
        expected.scatter_(dim, torch.tensor(index), src.torch() if src != -1.5 else src)
        assert pypto.scatter_(x, dim, tensor(index, index_dtype), src) is x
        assert x.tolist() == expected.tolist()


def test_scatter_keeps_to_the_valid_parts():
    x = tensor(np.zeros((3, 3)), valid=[2, 3])
    pypto.scatter_(x, 1, tensor([[2, 99], [99, 99]], np.int32, valid=[1, 1]), 1)
    pypto.scatter_(x, 1, tensor([[0], [0], [0]], np.int32), 2)
    assert x.tolist() == [[2, 0, 1], [2, 0, 0], [0, 0, 0]]


@pytest.mark.parametrize(
    ("dim", "index", "src", "error"),
    [
        (1, tensor([[0, -1]], np.int32), 1, ParameterError),
        (1, tensor([[0, 2]], np.int64), 1, ParameterError),
        (2, tensor([[0]], np.int32), 1, ParameterError),
        (1, tensor([0], np.int32), 1, ParameterError),
        (1, tensor([[0]] * 3, np.int32), 1, ParameterError),
        (1, tensor([[0, 1]], np.int32), tensor([[1, 1]], valid=[1, 1]), ParameterError),
        (1, tensor([[0]], np.int16), 1, DTypeError),
        (1, tensor([[0]], np.int32), tensor([[1]], np.float16), DTypeError),
    ],
)
def test_a_refused_scatter_writes_nothing(dim, index, src, error):
    x = tensor(np.zeros((2, 3)), valid=[2, 2])
    with pytest.raises(error, match="scatter_"):
        pypto.scatter_(x, dim, index, src)
    assert not x.numpy().any()


@pytest.mark.parametrize("size", [1.0, True, np.True_])
def test_a_size_that_only_equals_a_known_one_is_still_refused(size):
    for make in (lambda n: pypto.full([n, 2], 0, pypto.DT_FP32), pypto.set_vec_tile_shapes):
        with pypto.options():
            make(1)
            with pytest.raises(TypeError, match="must be an int"):
                make(size)


def test_a_size_that_changes_in_place_is_read_anew(torch):
    size = torch.tensor(1)
    for expected in (1, 2):
        with pypto.options():
            pypto.set_vec_tile_shapes(size)
            assert pypto.get_vec_tile_shapes() == [expected]
        assert pypto.full([size], 0, pypto.DT_FP32).shape == [expected]
        size += 1
