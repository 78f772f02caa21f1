"""Tensors, conversions and views."""

import ctypes
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import DTYPES, RADIX, assert_exact, bits, random_bits

import pypto
from pypto import ParameterError

ALL_DTYPES = [*DTYPES, np.dtype(np.float64), np.dtype(bool)]


def counting(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def test_enums():
    assert [int(member) for member in pypto.DataType] == [1, 2, 3, 4, 6, 7, 8, *range(11, 17)]
    assert all(getattr(pypto, member.name) is member for member in pypto.DataType)
    assert str(pypto.DT_FP32) == repr(pypto.DT_FP32) == f"{pypto.DT_FP32}" == "DataType.DT_FP32"
    assert str(RADIX) == "TopKAlgo.RADIX_SELECT" and pypto.TileOpFormat.TILEOP_NZ == 1


def test_a_new_tensor_is_zeros():
    t = pypto.tensor((2, np.int64(3)), pypto.DT_INT16, "scores")
    assert (t.shape, t.valid_shape, t.dim, t.name) == ([2, 3], [2, 3], 2, "scores")
    assert (t.dtype, t.format) == (pypto.DT_INT16, pypto.TileOpFormat.TILEOP_ND)
    assert t.tolist() == [[0, 0, 0]] * 2


@pytest.mark.parametrize("data", [[1.0, 2.0], [[1, 2]], np.array([2, 3]), 4])
def test_data_is_not_a_shape(data):
    with pytest.raises(TypeError, match="from_numpy"):
        pypto.Tensor(data)


@pytest.mark.parametrize("dtype", ALL_DTYPES, ids=str)
def test_numpy_and_dlpack_share_memory(dtype):
    class Foreign:
        def __dlpack__(self, **options):
            return t.__dlpack__(**options)

        def __dlpack_device__(self):
            return t.__dlpack_device__()

    x = np.ones((2, 3), dtype)
    t = pypto.from_numpy(x)
    for back in (t.numpy(), np.asarray(t), pypto.from_dlpack(Foreign()).numpy()):
        assert back.dtype == dtype and np.shares_memory(back, x)
    assert not np.shares_memory(np.array(t), x)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_torch_shares_memory(torch, dtype):
    x = random_bits(np.random.default_rng(0), (2, 40), dtype)
    for tensor in (pypto.from_numpy(x).torch(), torch.from_dlpack(pypto.from_numpy(x))):
        assert str(tensor.dtype) == f"torch.{dtype.name}" and tensor.data_ptr() == x.ctypes.data
        tensor.requires_grad_(tensor.is_floating_point())
        assert np.shares_memory(pypto.from_torch(tensor).numpy(), x)
        assert np.shares_memory(pypto.from_dlpack(tensor).numpy(), x)
        assert_exact(pypto.topk(tensor, 5, algo=RADIX), x, 5)


def test_torch_options_and_refusals(torch):
    nz = pypto.TileOpFormat.TILEOP_NZ
    t = pypto.from_torch(torch.ones(2, 1), "x", [0], nz, pypto.DT_UINT32)
    assert (t.name, t.format, t.tolist()) == ("x", nz, [[0x3F800000]] * 2)
    for word, call in {
        "meta": lambda: pypto.from_torch(torch.ones(2, device="meta")),
        "sparse": lambda: pypto.from_torch(torch.ones(2).to_sparse()),
        "complex64": lambda: pypto.from_torch(torch.ones(2, dtype=torch.complex64)),
        "float8": lambda: pypto.from_torch(torch.ones(2).to(torch.float8_e5m2)),
        "DT_FP16": lambda: pypto.from_torch(torch.ones(2), dtype=pypto.DT_FP16),
        "dynamic_axis": lambda: pypto.from_torch(torch.ones(2), dynamic_axis=[1]),
    }.items():
        with pytest.raises(pypto.PyptoError, match=word):
            call()


def test_awkward_arrays_are_copied_bit_for_bit():
    x = random_bits(np.random.default_rng(1), (50, 60), DTYPES[0])
    unaligned = np.frombuffer(b"\0" + x.tobytes(), np.float32, offset=1).reshape(x.shape)
    swapped = x.byteswap().view(x.dtype.newbyteorder())
    for awkward in (np.asfortranarray(x), unaligned, swapped):
        copy = pypto.from_numpy(awkward).numpy()
        assert copy.flags.c_contiguous and not np.shares_memory(copy, awkward)
        np.testing.assert_array_equal(bits(copy), bits(x))


def test_a_read_only_memmap_is_shared_and_stays_unwritten(tmp_path):
    counting(3, 9).tofile(tmp_path / "x")
    x = np.memmap(tmp_path / "x", np.float32, "r", shape=(3, 9))
    t = pypto.from_numpy(x)
    assert np.shares_memory(t.numpy(), x) and t.topk(1).values.tolist() == [[8], [17], [26]]
    with pytest.raises(ParameterError, match="read-only"):
        t[:] = 0


def test_filling_and_slicing():
    t = pypto.Tensor([2, 3])
    t[:] = counting(2, 3)
    t[1, ::2] = [9, 7]
    assert t[1].tolist() == [9, 4, 7] and t[..., None, 0].shape == [2, 1] and t[1, 2] == 7
    assert t[:, ::-1].topk(1).indices.tolist() == [[0], [2]]
    t[0][:] = 5
    with pytest.raises(ParameterError, match=r"\[2, 3\]"):
        t[:] = [1, 2]
    with pytest.raises(TypeError, match="numpy"):
        t[[0, 1]]
    assert [row.tolist() for row in t] == [[5, 5, 5], [9, 4, 7]]


def test_a_view_shares_and_overhangs():
    x = counting(4, 6)
    assert np.shares_memory(pypto.view(x, [2, 3], [1, 1]).numpy(), x)
    v = pypto.view(pypto.from_numpy(x), [3, 4], [2, 3])
    assert (v.shape, v.valid_shape) == ([3, 4], [2, 3])
    assert v.tolist() == [[15, 16, 17, 0], [21, 22, 23, 0], [0] * 4]
    assert pypto.view(v, [2, 9], [1, 1]).valid_shape == [1, 2]
    assert v[1:, ::2].valid_shape == [1, 2] and v[2].valid_shape == [0]
    v[:] = -1
    assert x[2:, 3:].tolist() == [[-1] * 3] * 2 and x.min(axis=0).tolist()[:3] == [0, 1, 2]


def test_only_the_valid_shape_is_selected():
    v = pypto.view(counting(3, 64), [4, 70], [0, 0], valid_shape=[2, 40])
    pypto.set_vec_tile_shapes(3, 32)
    for values, indices in (v.topk(2), pypto.explain(v, 2).run()):
        assert values.shape == indices.shape == [4, 2]
        assert values.valid_shape == indices.valid_shape == [2, 2]
        assert values.tolist() == [[39, 38], [103, 102], [0, 0], [0, 0]]
        assert indices.tolist() == [[39, 38], [39, 38], [0, 0], [0, 0]]


def test_a_view_past_its_input_has_no_rows():
    v = pypto.view(counting(3, 8), [2, 8], [5, 0])
    assert v.valid_shape == [0, 8]
    assert v.topk(1).values.tolist() == pypto.explain(v, 1).run().values.tolist() == [[0], [0]]


@pytest.mark.parametrize(
    ("shape", "offsets", "valid"),
    [
        ([2], [0, 0], None),
        ([2, 2], [0, -1], None),
        ([2, 2], [0, 0], [3, 1]),
        ([9, 2], [0, 0], [4, 1]),
    ],
)
def test_bad_views(shape, offsets, valid):
    with pytest.raises(ParameterError):
        pypto.view(counting(3, 8), shape, offsets, valid_shape=valid)


@st.composite
def keys(draw):
    bounds = st.none() | st.integers(-6, 6)
    entries = st.integers(-4, 3) | st.builds(slice, bounds, bounds, st.sampled_from([1, 2, -1, -2]))
    key = draw(st.lists(entries, max_size=2))
    key.insert(draw(st.integers(0, len(key))), draw(st.sampled_from([..., None])))
    return tuple(key)


@given(keys(), st.integers(0, 4), st.integers(0, 4))
def test_any_slice_of_an_overhanging_view_shares_its_memory(key, row, column):
    memory, padded = counting(4, 5) + 1, np.zeros((8, 9), np.float32)
    padded[:4, :5] = memory
    expected = padded[row : row + 4, column : column + 5][key]
    try:
        part = pypto.view(memory, [4, 5], [row, column])[key]
    except ParameterError as error:
        assert "step" in str(error) and any(type(e) is slice and e.step < 0 for e in key)
        return
    assert part.tolist() == expected.tolist()
    part[...] = expected[...] = -1
    assert memory.tolist() == padded[:4, :5].tolist()


def test_rows_and_elements_of_an_overhanging_view():
    memory = counting(2, 2)
    window = pypto.view(memory, [2**40, 3], [0, 0])
    assert (window[1, 1], window[1, 2], window[-1, 0]) == (3, 0, 0)
    for row in window[:3]:
        row[1:] = 9
    assert memory.tolist() == [[0, 9], [2, 9]]


def test_a_view_that_cannot_share_is_read_but_refuses_a_write():
    window = pypto.view(counting(3).astype(np.dtype("f4").newbyteorder()), [2], [1])
    assert window.tolist() == [1, 2]
    with pytest.raises(ParameterError, match="byte-swapped"):
        window[:] = 0


def test_filling_refuses_what_it_would_misread(extra):
    t = pypto.Tensor([2], pypto.DT_INT32)
    with pytest.raises(pypto.DTypeError, match="masked"):
        t[:] = np.ma.array([1, 2], mask=[0, 1])
    with pytest.raises(ParameterError, match="cannot fill"):
        t[:] = extra("polars").Series([1, None])
    assert t.tolist() == [0, 0]


def test_filling_takes_a_mask_that_hides_nothing():
    t = pypto.Tensor([2])
    t[:] = np.ma.masked_invalid([1.0, 2.0])
    assert t.tolist() == [1, 2]


def test_dlpack_refuses_to_copy_when_told_not_to():
    with pytest.raises(BufferError, match=r"slice it to \[2\]"):
        pypto.view(counting(2), [3], [0]).__dlpack__(copy=False)
    assert np.from_dlpack(pypto.view(counting(2), [3], [0])).tolist() == [0, 1, 0]


def test_a_capsule_of_another_major_version_is_refused_untouched():
    class Future:
        def __dlpack__(self, **options):
            new = ctypes.PYFUNCTYPE(ctypes.py_object, *[ctypes.c_void_p] * 3)
            return new(("PyCapsule_New", ctypes.pythonapi))(header, name, None)

        def __dlpack_device__(self):
            return 1, 0

    # Where version 1 has its dtype, this holds what would be bfloat16.
    fields = (2).to_bytes(4, sys.byteorder) + bytes(48) + bytes([4, 16, 1, 0]) + bytes(24)
    header, name = map(ctypes.create_string_buffer, (fields, b"dltensor_versioned"))
    with pytest.raises(BufferError, match="version 2"):
        pypto.from_dlpack(Future())
    assert header.raw[:-1] == fields
