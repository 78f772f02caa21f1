"""Indexing, assignment and `move` in a kernel. A test under `jit` runs as one."""

import numpy as np
import pytest
from kernel_tools import assert_holds, counting, tensor

import pypto
from pypto import DTypeError, ParameterError, Tensor


@pypto.jit
def test_an_element():
    whole = counting(2, 3, dtype=np.uint8, valid=[2, 2])
    elements = whole[1, 1], whole[-1, -3], whole[np.int64(0), 2], whole[1, ..., 0]
    assert elements == (4, 3, 0, 3) and {*map(type, elements)} == {pypto.SymbolicScalar}
    assert type(counting(2, dtype=np.float16)[1]) is np.float16 and counting(2)[0:9][8] == 0
    assert tensor([1], bool)[0] is np.True_
    for key in [(2, 0), (0, -4), (0, 0, 0), (..., ...), 2]:
        with pytest.raises(IndexError):
            whole[key]


@pypto.jit
def test_a_slice_is_a_view_that_may_overhang():
    x = counting(3, 4)
    assert_holds(x[2:4, 2:5], [[10, 11, 0], [0, 0, 0]], [1, 2])
    assert_holds(x[-1:], [[8, 9, 10, 11]])
    assert_holds(x[..., :-3:1], [[0], [4], [8]])
    assert_holds(x[1, 3:5], [7, 0], [1])
    assert_holds(x[:, -1], [3, 7, 11])
    assert_holds(x[5:6, 0:2], [[0, 0]], [0, 2])
    assert_holds(x[0:5][4], [0, 0, 0, 0], [0])
    assert counting(3, 4, valid=[2, 3])[1:, 1:].valid_shape == [1, 2]
    assert np.shares_memory(x[2:4][0].numpy(), x.numpy())


@pytest.mark.parametrize("key", [np.s_[::2], np.s_[::-1], np.s_[2:1], np.s_[4:], np.s_[-4:]])
@pypto.jit
def test_bad_slices(key):
    with pytest.raises(ParameterError):
        counting(3)[key]


@pytest.mark.parametrize(
    ("key", "src", "expected"),
    [
        (np.s_[1:, 1:], tensor([[1, 2]]), [[0, 0, 0], [0, 1, 2]]),
        (np.s_[:1, 2:2], tensor([[1], [2]]), [[0, 0, 1], [0, 0, 2]]),
        (np.s_[0:], tensor([[1, 2], [3, 4]], valid=[1, 2]), [[1, 2, 0], [0, 0, 0]]),
        (np.s_[..., -1:], tensor([[1, 2]]), [[0, 0, 1], [0, 0, 0]]),
        (np.s_[-1], tensor([1, 2]), [[0, 0, 0], [1, 2, 0]]),
        (np.s_[:, 1], tensor([1, 2]), [[0, 1, 0], [0, 2, 0]]),
        (np.s_[0, 1], tensor(5), [[0, 5, 0], [0, 0, 0]]),
        (np.s_[7:], tensor([[1]]), [[0, 0, 0], [0, 0, 0]]),
        (np.s_[:9, ::2], 1, [[1, 0, 1], [1, 0, 1]]),
        (np.s_[:], np.arange(3), [[0, 1, 2], [0, 1, 2]]),
    ],
)
@pypto.jit
def test_a_tensor_is_assembled_at_the_starts_and_anything_else_fills(key, src, expected):
    memory = np.zeros((2, 3), np.float32)
    pypto.from_numpy(memory)[key] = src
    assert memory.tolist() == expected


@pytest.mark.parametrize(
    ("key", "src", "error"),
    [
        (np.s_[0:], tensor([1]), ParameterError),
        (np.s_[0], tensor([[1]]), ParameterError),
        (np.s_[::2], tensor([[1]]), ParameterError),
        (np.s_[0:], tensor([[1]], np.int32), DTypeError),
        (np.s_[:, :, :], tensor([[1]]), IndexError),
        (np.s_[None], tensor([[1]]), TypeError),
    ],
)
@pypto.jit
def test_a_refused_assignment_writes_nothing(key, src, error):
    dst = Tensor([2, 3])
    with pytest.raises(error):
        dst[key] = src
    assert_holds(dst, np.zeros((2, 3)))


@pytest.mark.parametrize("key", [np.s_[:], np.s_[:, :], ...])
def test_a_move_writes_a_parameter_and_rebinds_anything_else(key):
    @pypto.jit
    def kernel(x: Tensor, out: Tensor, flat: Tensor):
        for target in (
            x[0:2],
            pypto.reshape(x[0:2], [2, 2], inplace=True),
            Tensor(),
            Tensor([1, 1]),
        ):
            target[key] = source = counting(1, 3, dtype=np.int32, valid=[1, 2])
            source[0, 0] = 9
            assert target.dtype is pypto.DT_INT32
            assert_holds(target, [[0, 1, 0]], [1, 2])
        out[key] = counting(2, 2, valid=[1, 2])
        pypto.reshape(pypto.reshape(flat, [4, 1], inplace=True), [2, 2], inplace=True)[key] = x + x

    x, out, flat = (np.ones(shape, np.float32) for shape in [(2, 2), (2, 2), 4])
    kernel(x, out, flat)
    assert (x == 1).all() and out.tolist() == [[0, 1], [1, 1]] and (flat == 2).all()


def test_a_move_into_a_parameter_needs_its_shape_and_dtype():
    @pypto.jit
    def kernel(out: Tensor):
        with pytest.raises(ParameterError, match=r"\[1\].*'out'.*\[2\]"):
            out[:] = tensor([1])
        with pytest.raises(DTypeError, match="'out'"):
            out.move(tensor([1, 1], np.int32))
        with pytest.raises(TypeError):
            out.move(np.ones(2, np.float32))

    kernel(out := np.zeros(2, np.float32))
    assert not out.any()


def test_a_move_into_a_parameter_takes_as_many_valid_elements_in_another_shape():
    @pypto.jit
    def kernel(out: Tensor):
        out[:] = tensor([[1], [2]])
        assert out.shape == [2]
        for partly_valid in (counting(1, 2, valid=[1, 1]), counting(2, 2, valid=[1, 2])):
            with pytest.raises(ParameterError, match="all valid"):
                out[:] = partly_valid

    kernel(out := np.zeros(2, np.float32))
    assert out.tolist() == [1, 2]


@pypto.jit
def test_a_bare_colon_reads_the_tensor_itself():
    x = counting(2, 2)
    assert x[:] is x[:, :] is x[...] is x and x[0:] is not x
    with pytest.raises(IndexError):
        x[:, :, :]


@pypto.jit
def test_a_slice_to_a_tensor_is_a_gather_and_cannot_be_assigned():
    x, index = counting(2, 2), tensor([[1, 0]], np.int32)
    assert x[0:index].tolist() == [[2, 1]] and x[-1:index].tolist() == [[1, 0]]
    for key in (np.s_[0:index], np.s_[:index], np.s_[0:, 1:index], np.s_[0 : index.numpy()]):
        for src in (tensor([[7, 7]]), 7):
            with pytest.raises(TypeError, match="scatter_"):
                x[key] = src
    assert x.tolist() == [[0, 1], [2, 3]]


@pytest.mark.parametrize(
    ("alias", "is_parameter"),
    [
        (lambda x: x, True),
        (lambda x: x[:], True),
        (lambda x: x.reshape([2, 2], inplace=True), True),
        (lambda x: x[0:2], False),
        (lambda x: x[0:3, 0:2], False),
        (lambda x: x.view([2, 2], [0, 0]), False),
        (lambda x: x.view(dtype=pypto.DT_FP32), False),
        (lambda x: x[0:2].reshape([2, 2], inplace=True), False),
        (lambda x: x[0:2].cast(pypto.DT_FP32), False),
    ],
)
def test_scatter_in_a_kernel_writes_only_a_parameter(alias, is_parameter):
    @pypto.jit
    def kernel(x: Tensor):
        target = alias(x)
        assert target.scatter_(1, tensor([[1]], np.int32), 7.0) is target
        assert target.tolist()[:2] == [[1, 7], [1, 1]]

    kernel(x := np.ones((2, 2), np.float32))
    assert x.tolist() == [[1, 7 if is_parameter else 1], [1, 1]]


def test_earlier_views_keep_the_old_memory_after_a_move():
    x = counting(2)
    view, array = x[:], x.numpy()
    assert x.move(tensor([7, 8, 9])) is None
    assert x.tolist() == [7, 8, 9] and view.tolist() == array.tolist() == [0, 1]


def test_outside_a_kernel_indexing_is_numpys():
    memory = np.zeros((2, 2), np.int32)
    x = pypto.from_numpy(memory)
    x[:] = tensor([1, 2])
    x[1:] = tensor([5])
    assert memory.tolist() == [[1, 2], [5, 5]]
    assert x[0:9].shape == [2, 2] and type(x[0, 0]) is np.int32 and x[0, 1, ...].shape == []
