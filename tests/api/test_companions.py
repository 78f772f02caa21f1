import contextlib
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_same_bits, bits
from sorting_cases import awkward, floats, generators, order_in_runs, stable_order

import pypto
from pypto import DTypeError, ParameterError, TileShapeError

shapes = st.builds(
    lambda outer, last: (*outer, last), st.lists(st.integers(1, 4), max_size=3), st.integers(1, 100)
)


def scattered(rng, array):
    """The same elements, with the axes in another order in memory, gaps and reversed strides."""
    axes = rng.permutation(array.ndim)
    steps = tuple(slice(None, None, rng.choice([1, -1, 2])) for _ in axes)
    room = np.empty([2 * array.shape[axis] for axis in axes], array.dtype)[steps]
    moved = room.transpose(np.argsort(axes))[tuple(map(slice, array.shape))]
    moved[...] = array
    return moved


def paired(values, indices):
    return np.stack([values, indices.view(np.float32)], -1).reshape(*values.shape[:-1], -1)


@given(generators, shapes, floats, st.booleans())
def test_argsort_is_stable_along_any_axis(rng, shape, dtype, descending):
    x, dim = awkward(rng, shape, dtype), int(rng.integers(-len(shape), len(shape)))
    expected = np.apply_along_axis(stable_order, dim, x, descending)
    assert_same_bits(pypto.argsort(scattered(rng, x), dim, descending).numpy(), expected)
    assert_same_bits(pypto.from_numpy(x).argsort(dim, descending).numpy(), expected)


def test_argsort_puts_nan_first_in_both_directions():
    x = np.array([1, np.nan, -0.0, 0.0, -np.nan], np.float32)
    assert pypto.argsort(x).tolist() == [1, 4, 2, 3, 0]
    assert pypto.argsort(x, descending=True).tolist() == [1, 4, 0, 2, 3]


def test_argsort_checks_the_tile_on_its_axis():
    x = np.zeros((2, 3), np.float32)
    pypto.set_vec_tile_shapes(5, 64)
    assert pypto.argsort(x).tolist() == [[0, 1, 2]] * 2
    with pytest.raises(TileShapeError, match=r"axis 0.*\(5, 64\) has 5; use 32"):
        pypto.argsort(x, 0)
    with pytest.raises(TileShapeError, match="fewer entries"):
        pypto.argsort(x[None])


@given(generators, shapes, st.sampled_from(["i1", "f2", "f4", "u8", "f8"]), st.sampled_from("iq"))
def test_gather_picks_along_any_axis(rng, shape, dtype, index_dtype):
    x, dim = awkward(rng, shape, dtype), int(rng.integers(-len(shape), len(shape)))
    sizes, window = [rng.integers(1, size + 1) for size in shape], [slice(None)] * x.ndim
    sizes[dim] = rng.integers(1, 2 * shape[dim] + 1)
    for axis in set(range(x.ndim)) - {dim % x.ndim}:
        window[axis] = slice(sizes[axis])
    index = rng.integers(shape[dim], size=sizes).astype(index_dtype)
    expected = np.take_along_axis(x[tuple(window)], index, dim)
    assert_same_bits(pypto.gather(scattered(rng, x), dim, scattered(rng, index)).numpy(), expected)
    assert_same_bits(pypto.from_numpy(x).gather(dim, index).numpy(), expected)


def test_gather_matches_torch(torch):
    x, index = torch.arange(12).reshape(3, 4).bfloat16(), torch.tensor([[2, 0], [1, 1], [0, 2]])
    for dim in (0, 1):
        assert torch.equal(pypto.gather(x, dim, index).torch(), torch.gather(x, dim, index))


@given(generators, shapes, st.sampled_from([None, 7, 2**32 - 100]))
def test_sort32_sorts_runs_into_pairs(rng, shape, first):
    x = awkward(rng, shape, np.float32)
    order = np.apply_along_axis(order_in_runs, -1, x, 32)
    expected = paired(np.take_along_axis(x, order, -1), order.astype(np.uint32) + (first or 0))
    assert_same_bits(pypto.sort32(scattered(rng, x), first).numpy(), expected)


@given(generators, shapes, st.integers(1, 70) | st.sampled_from([16, 32, 2**63 - 1]))
def test_mrgsort_merges_runs_of_any_size(rng, shape, size):
    x, labels = awkward(rng, shape, np.float32), awkward(rng, shape, np.uint32)
    x = np.take_along_axis(x, np.apply_along_axis(order_in_runs, -1, x, size), -1)
    order = np.apply_along_axis(stable_order, -1, x)
    expected = paired(*(np.take_along_axis(part, order, -1) for part in (x, labels)))
    assert_same_bits(pypto.mrgsort(scattered(rng, paired(x, labels)), size).numpy(), expected)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("shape", [(70_001,), (7, 11, 2_500)])
def test_the_companions_agree_on_large_input(shape, threads):
    pypto.set_num_threads(threads)
    x = np.random.default_rng(0).integers(-999, 999, shape).astype(np.float32)
    order = pypto.argsort(x, descending=True)
    np.testing.assert_array_equal(order, np.argsort(-x, kind="stable"))
    expected = paired(pypto.gather(x, -1, order).numpy(), order.numpy())
    assert_same_bits(pypto.mrgsort(pypto.sort32(x), 32).numpy(), expected)


def test_only_the_valid_shape_is_read_or_written():
    x = np.array([[1, 3, 2, 9], [6, 4, 5, 9], [9, 9, 9, 9]], np.float32)
    window = pypto.view(x, [4, 5], [0, 0], valid_shape=[2, 3])
    order = window.argsort()
    assert (order.shape, order.valid_shape) == ([4, 5], [2, 3])
    assert order.tolist() == [[0, 2, 1, 0, 0], [1, 2, 0, 0, 0], [0] * 5, [0] * 5]
    values = window.gather(1, order)
    assert values.valid_shape == [2, 3]
    assert values.tolist() == [[1, 2, 3, 0, 0], [4, 5, 6, 0, 0], [0] * 5, [0] * 5]
    pairs = pypto.mrgsort(pypto.sort32(window), 32)
    assert (pairs.shape, pairs.valid_shape) == ([4, 10], [2, 6])
    assert pairs.numpy()[:, ::2].tolist() == [[3, 2, 1, 0, 0], [6, 5, 4, 0, 0], [0] * 5, [0] * 5]
    with pytest.raises(ParameterError, match=r"index 3 .* valid length is 3"):
        window.gather(1, np.array([[3]]))


@pytest.mark.parametrize("shape", [(0,), (0, 4), (3, 0)])
def test_empty_input_gives_empty_output(shape):
    x = np.zeros(shape, np.float32)
    order = pypto.argsort(x)
    assert order.shape == pypto.gather(x, -1, order).shape == list(shape)
    assert pypto.mrgsort(pypto.sort32(x), 32).shape == [*shape[:-1], 2 * shape[-1]]


X = np.arange(12, dtype=np.float32).reshape(2, 6)
HUGE = np.broadcast_to(np.float32(0), 2**40)


@pytest.mark.parametrize(
    ("function", "arguments", "error", "message"),
    [
        (pypto.argsort, (X.astype("i4"),), DTypeError, "DT_INT32"),
        (pypto.argsort, (X, 2), ParameterError, "dim=2"),
        (pypto.argsort, (X, -(2**63)), ParameterError, "dim=-"),
        (pypto.argsort, (X[0, 0, ...],), ParameterError, "needs an axis"),
        (pypto.argsort, (HUGE,), ParameterError, "too long"),
        (pypto.argsort, (X, 0, 1), TypeError, "descending"),
        (pypto.gather, (X, 1, np.array([[6]])), ParameterError, "index 6"),
        (pypto.gather, (X, 0, np.array([[-1]], "i4")), ParameterError, "index -1"),
        (pypto.gather, (X, 1, np.array([[2**62]])), ParameterError, f"index {2**62}"),
        (pypto.gather, (X[:, :0], 1, np.array([[0]])), ParameterError, "length is 0"),
        (pypto.gather, (X, 1, np.zeros((3, 1), int)), ParameterError, "exceeds"),
        (pypto.gather, (X, 1, np.array([0])), ParameterError, "as many axes"),
        (pypto.gather, (X, 1, np.zeros((1, 1), "u4")), DTypeError, "DT_UINT32"),
        (pypto.gather, (X, 1, [[0]]), TypeError, "index must be"),
        (pypto.sort32, (X.astype("f2"),), DTypeError, "DT_FP16"),
        (pypto.sort32, (X, -1), ParameterError, "index=-1"),
        (pypto.sort32, (X, 2**32 - 5), ParameterError, f"0 to {2**32 - 6}"),
        (pypto.sort32, (HUGE,), ParameterError, "at most"),
        (pypto.mrgsort, (X[:, :5], 32), ParameterError, "odd"),
        (pypto.mrgsort, (X, 0), ParameterError, "mergesize=0"),
        (pypto.mrgsort, (X, 2), ParameterError, "row 0 is not sorted.*pair 1"),
    ],
)
def test_refusals(function, arguments, error, message):
    with pytest.raises(error, match=message):
        function(*arguments)


def test_gather_survives_indices_that_another_thread_rewrites():
    x, index, done = np.ones(4, np.float32), np.zeros(50_000, np.int64), threading.Event()

    def rewrite():
        while not done.is_set():
            bits(index)[:] ^= np.uint64(2**50)

    writer = threading.Thread(target=rewrite)
    writer.start()
    try:
        for _ in range(50):
            with contextlib.suppress(ParameterError):
                assert (pypto.gather(x, 0, index).numpy() == 1).all()
    finally:
        done.set()
        writer.join()
