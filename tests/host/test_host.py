import subprocess
import sys
import tracemalloc
from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pytest
from host_cases import assert_same, calls, expected
from hypothesis import given, settings
from hypothesis import strategies as st

import pypto
from pypto import DTypeError, ParameterError
from pypto.host import topk
from pypto.host._topk import arrays as _select

X = np.array([[3, 9, 4, 9], [8, 1, 7, 2]], np.float32)


def unaligned(x):
    moved = np.ndarray(x.shape, x.dtype, bytearray(x.nbytes + 1), 1)
    moved[...] = x
    return moved


def swapped(x):
    return x if x.dtype == ml_dtypes.bfloat16 else x.byteswap().view(x.dtype.newbyteorder())


LAYOUTS = [
    np.ascontiguousarray,
    np.asfortranarray,
    lambda x: np.flip(np.flip(x).copy()),
    lambda x: np.repeat(x, 2, -1)[..., ::2],
    unaligned,
    swapped,
]


@settings(max_examples=400)
@given(calls(), st.sampled_from(LAYOUTS))
def test_every_option_and_layout_matches_the_reference(call, layout):
    x, arguments = call
    assert_same(topk(layout(x), **arguments), expected(x, **arguments))


@settings(max_examples=150)
@given(calls(), st.sampled_from([unaligned, swapped]))
def test_data_that_is_converted_in_pieces_matches_too(call, layout):
    x, arguments = call
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_select, "_PIECE_PER_RESULT", 0)
        patch.setattr(_select, "_PIECE_BYTES", 32)
        assert_same(topk(layout(x), **arguments), expected(x, **arguments))


@given(calls(), st.sampled_from(LAYOUTS[:4]))
def test_out_of_any_strides_is_filled_and_returned(call, layout):
    x, arguments = call
    wanted = expected(x, **arguments)
    out = tuple(layout(np.zeros_like(array)) for array in wanted)
    result = topk(x, **arguments, out=out)
    assert result.values is out[0] and result.indices is out[1]
    assert_same(out, wanted)


def test_the_defaults_are_torchs():
    result = topk([1.0, float("nan"), 0.5], 2, largest=False)
    assert type(result) is pypto.TopKResult
    assert result.indices.tolist() == [2, 0] and result.indices.dtype == np.int64


def test_x_and_dim_have_torchs_names_too():
    assert topk(input=X, k=1, axis=0).indices.tolist() == [[1, 0, 1, 0]]
    assert topk(x=X, k=1, dim=0).indices.tolist() == [[1, 0, 1, 0]]
    for arguments, message in ({"x": X}, "needs k"), ({"k": 1}, "needs its data"):
        with pytest.raises(TypeError, match=message):
            topk(**arguments)


def test_the_target_and_the_tile_are_ignored():
    with pypto.options(vec_tile_shapes=[1, 1], npuarch="DAV_1001"):
        assert topk(X, 2).indices.tolist() == [[1, 3], [0, 2]]


def test_a_tensor_gives_arrays_from_its_valid_part():
    window = pypto.view(X, [4, 8], [0, 2])
    assert topk(window, 1).values.tolist() == [[9], [7]]


@pytest.mark.parametrize("x", [2.5, np.float32(2.5), np.array(2.5), np.array(2.5, ">f4")])
@pytest.mark.parametrize(("k", "dim"), [(1, -1), (1, 0), (0, 0)])
def test_a_scalar_is_its_own_result(x, k, dim):
    values, indices = topk(x, k, dim)
    assert (values.tolist(), indices.tolist()) == (2.5, 0)
    assert topk(x, k, dim, lengths=0).indices.tolist() == -1


@pytest.mark.parametrize("name", ["int32", np.int32, np.dtype("int32"), pypto.DT_INT32])
def test_index_dtype_has_several_spellings(name):
    assert topk(X, np.int8(1), index_dtype=name).indices.dtype == np.int32


@pytest.mark.parametrize(
    ("dtype", "shape", "dim"),
    [
        ("=f4", (2**24,), 0),
        ("=f4", (4096, 4096), 0),
        (">f4", (2**24,), 0),
        (">f4", (4096, 4096), 1),
    ],
)
def test_a_memmap_is_not_copied(tmp_path, dtype, shape, dim):
    written = np.memmap(tmp_path / "data", dtype, "w+", shape=shape)
    written.flat[-1] = 5
    written.flush()
    x = np.memmap(tmp_path / "data", dtype, "r", shape=shape)
    tracemalloc.start()
    values, indices = topk(x, 1, dim)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert type(values) is np.ndarray
    assert (values.flat[-1], indices.flat[-1]) == (5, shape[dim] - 1)
    assert peak < x.nbytes / (100 if x.dtype.isnative else 3)


@pytest.mark.parametrize("layout", [swapped, unaligned])
@pytest.mark.parametrize(("shape", "most_copied"), [((2**16,), 1.1), ((2**13, 8), 0.2)])
def test_a_large_k_costs_at_most_one_converted_row(layout, shape, most_copied, monkeypatch):
    monkeypatch.setattr(_select, "_PIECE_BYTES", 4096)
    plain, k = np.random.default_rng(0).random(shape, np.float32), shape[0] // 10
    x, wanted = layout(plain), topk(plain, k, 0)
    out = tuple(map(np.empty_like, wanted))
    tracemalloc.start()
    topk(x, k, 0, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_same(out, wanted)
    assert peak < most_copied * x.nbytes


def test_an_axis_may_be_longer_than_int32_counts():
    x = np.zeros(2**31 + 9, np.uint8)  # Untouched pages take no memory.
    x[[7, -2]] = 1, 2
    assert topk(x, 3).indices.tolist() == [2**31 + 7, 7, 0]
    with pytest.raises(ParameterError, match=r"too narrow .* use int64"):
        topk(x, 3, index_dtype="int32")


def test_broadcast_rows_are_read_in_place():
    assert topk(np.broadcast_to(X[0], (3, 4)), 2).indices.tolist() == [[1, 3]] * 3
    assert topk(np.broadcast_to(X[0], (3, 4)), 2, 0).indices.tolist() == [[0] * 4, [1] * 4]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"k": 5}, ParameterError, "k=5 .* 0 to 4"),
        ({"k": -1}, ParameterError, "k=-1"),
        ({"k": -(10**30)}, ParameterError, "k is out of range"),
        ({"k": 2.0}, TypeError, "k must be an int"),
        ({"k": True}, TypeError, "k must be an int"),
        ({"dim": 2}, ParameterError, "dim=2 .* -2 to 1"),
        ({"dim": -3}, IndexError, "dim=-3 .* -2 to 1"),
        ({"dim": 0, "axis": 1}, TypeError, "both dim=0 and axis=1"),
        ({"input": X}, TypeError, "its data once"),
        ({"k": np.uint64(2**63)}, ParameterError, "k is out of range"),
        ({"dim": 10**30}, ParameterError, "dim is out of range"),
        ({"dim": None}, TypeError, "dim must be an int"),
        ({"largest": 1}, TypeError, "largest must be True or False"),
        ({"sorted": "no"}, TypeError, "sorted must be True or False"),
        ({"nan": "omit"}, ParameterError, "nan='omit' .* 'last'"),
        ({"nan": []}, TypeError, "nan must be a str"),
        ({"index_dtype": "uint8"}, DTypeError, "uint8.* int32 or int64"),
        ({"index_dtype": []}, DTypeError, "int32 or int64"),
        ({"lengths": [1, 5]}, ParameterError, "lengths holds 5 .* 0 to 4"),
        ({"lengths": [-1, 2]}, ParameterError, "lengths holds -1"),
        ({"lengths": np.uint64([1, 2**63])}, ParameterError, f"lengths holds {2**63}"),
        ({"lengths": [1.0, 2.0]}, DTypeError, "lengths has the dtype float64"),
        ({"lengths": 2}, ParameterError, r"shape \[\]; .* \[2\]"),
        ({"x": X * 1j}, DTypeError, "complex64"),
        ({"x": X.astype(object)}, DTypeError, "object"),
        ({"x": ["a", "b"]}, DTypeError, "<U1"),
        ({"x": None}, DTypeError, "object"),
        ({"x": np.ma.masked_less(X, 2)}, DTypeError, "masked"),
        ({"x": [[1, 2], [3]]}, ParameterError, "pad the rows"),
        ({"x": 1.0}, ParameterError, "k=2 .* 0 to 1"),
        ({"out": X}, TypeError, "must be a pair"),
        ({"out": ([], [])}, TypeError, "two NumPy arrays"),
    ],
)
def test_bad_arguments_are_refused(arguments, error, message):
    with pytest.raises(error, match=message):
        topk(**{"x": X, "k": 2, **arguments})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x, v, i: {"out": (v[:1], i)}, r"out\[0\] has the shape \[1, 2\]; use \[2, 2\]"),
        (lambda x, v, i: {"out": (v, i[0])}, r"out\[1\] has the shape \[2\]"),
        (lambda x, v, i: {"out": (v.view("f8"), i)}, "dtype float64; use int64"),
        (lambda x, v, i: {"index_dtype": "int32"}, r"use int32 \(index_dtype\)"),
        (lambda x, v, i: {"out": (v, swapped(i))}, "native byte order"),
        (lambda x, v, i: {"out": (v, unaligned(i))}, "not aligned"),
        (lambda x, v, i: {"out": (v, np.broadcast_to(i, (2, 2)))}, "read-only"),
        (lambda x, v, i: {"out": (v, np.ndarray((2, 2), "i8", i, 0, (8, 8)))}, "overlaps itself"),
        (lambda x, v, i: {"out": (v, np.ma.array(i))}, "masked"),
        (lambda x, v, i: {"out": (x[:, 2:], i)}, r"out\[0\] overlaps x"),
        (lambda x, v, i: {"out": (v, x[:, :2])}, r"out\[1\] overlaps x"),
        (lambda x, v, i: {"out": (v, v[::-1])}, r"out\[0\] overlaps out\[1\]"),
        (lambda x, v, i: {"lengths": i[0]}, r"out\[1\] overlaps lengths"),
        (lambda x, v, i: {"lengths": [4, 5]}, "lengths holds 5"),
        (lambda x, v, i: {"x": swapped(x), "lengths": [4, 5]}, "lengths holds 5"),
    ],
)
def test_a_refused_call_writes_nothing(change, message, monkeypatch):
    monkeypatch.setattr(_select, "_PIECE_BYTES", 32)
    x, values, indices = X.astype(np.int64), np.zeros((2, 2), np.int64), np.zeros((2, 2), np.int64)
    with pytest.raises(pypto.PyptoError, match=message):
        topk(**{"x": x, "k": 2, "out": (values, indices), **change(x, values, indices)})
    assert not values.any() and not indices.any() and np.array_equal(x, X)


def test_arrays_may_interleave_without_overlapping():
    table = np.zeros((2, 8), np.int64)
    table[:, :4] = X
    topk(table[:, :4], 2, out=(table[:, 4::2], table[:, 5::2]))
    assert table[:, 4:].tolist() == [[9, 1, 9, 3], [8, 0, 7, 2]]


def test_numpy_calls_import_no_optional_package():
    code = "import sys, pypto; pypto.host.topk([1], 1); print({'torch', 'dask'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_outputs_that_no_array_can_hold_are_refused():
    x = np.broadcast_to(np.int8(0), (2**62, 1))
    for lengths in (None, x[:, 0]):
        with pytest.raises(ParameterError, match="no array can have the shape"):
            topk(x, 1, lengths=lengths)


@pytest.mark.parametrize("dim", [0, 1])
def test_swapped_bytes_are_converted_only_as_far_as_the_lengths_reach(dim, monkeypatch):
    x = np.random.default_rng(0).standard_normal((1024, 1024), np.float32)
    lengths = np.arange(1024) % 20
    lengths[700] = 1000
    want, converted, go = topk(x, 5, dim, lengths=lengths), [], _select.go

    def counting(piece, *arguments):
        converted.append(0 if piece.dtype.isnative else piece.size)
        go.HostTopK(piece, *arguments)

    monkeypatch.setattr(_select, "go", SimpleNamespace(HostTopK=counting))
    got = topk(swapped(x), 5, dim, lengths=lengths)
    assert [part.tobytes() for part in got] == [part.tobytes() for part in want]
    assert 0 < sum(converted) < x.size / 6
    for wrong in (-1, 1025):
        lengths[3] = wrong
        with pytest.raises(ParameterError, match=f"holds {wrong} for an axis of 1024"):
            topk(swapped(x), 5, dim, lengths=lengths)
