"""Each of the 13 rules at its boundary, and the errors."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import ALGO_DTYPES, DTYPES, MERGE, RADIX

import pypto
from pypto import ArchError, DTypeError, ParameterError, TileShapeError


def shaped(*shape, dtype=np.float32):
    """An input of any size that takes no memory."""
    return np.broadcast_to(np.zeros((), dtype), shape)


def refusal(kind, x, k=1, dim=None, algo=MERGE):
    """Return the error, after checking that topk and explain agree on it."""
    errors = []
    for function in (pypto.topk, pypto.explain):
        with pytest.raises(kind) as caught:
            function(x, k, dim, True, algo)
        assert type(caught.value) is kind
        errors.append(caught.value)
    assert str(errors[0]) == str(errors[1])
    return errors[0]


def accepts(x, k=1, dim=None, algo=MERGE):
    return pypto.explain(x, k, dim, True, algo).row_tiles >= 1


def test_1_format():
    nz = pypto.Tensor([2, 3], pypto.DT_BOOL, format=pypto.TileOpFormat.TILEOP_NZ)
    assert "TILEOP_NZ" in str(refusal(ParameterError, nz))


def test_2_dtype():
    for dtype in DTYPES[1:]:
        assert "RADIX_SELECT" in str(refusal(DTypeError, shaped(4, dtype=dtype)))
    for algo in (MERGE, RADIX):
        assert refusal(DTypeError, shaped(4, dtype=bool), algo=algo).code == 0xC0001
        message = str(refusal(DTypeError, shaped(0, dtype=np.float64), algo=algo))
        assert "astype(np.float32)" in message and "pypto.host.topk" in message
    assert "complex64" in str(refusal(DTypeError, shaped(4, dtype=np.complex64)))


def test_3_rank_and_emptiness():
    assert accepts(shaped(1)) and accepts(shaped(1, 1, 1, 1))
    assert refusal(ParameterError, shaped()).code == 0xC0002
    assert refusal(ParameterError, shaped(1, 1, 1, 1, 1)).code == 0xC0002
    for shape in [(0,), (0, 3), (3, 0)]:
        assert str(list(shape)) in str(refusal(ParameterError, shaped(*shape)))


def test_4_size():
    assert accepts(shaped(2**31 - 1))
    for shape in [(2**31,), (2**16, 2**15), (2**40, 4)]:
        assert "2,147,483,647" in str(refusal(ParameterError, shaped(*shape)))


def test_a_refused_input_is_not_converted_first():
    unaligned = np.ndarray((), np.float32, bytearray(5), 1)
    for x in (shaped(2**50, dtype=">f4"), np.broadcast_to(unaligned, 2**50)):
        with pytest.raises(ParameterError, match="at most 2,147,483,647 elements"):
            pypto.topk(x, 1)


def test_a_converted_input_warns_once():
    x = np.arange(2**19, dtype=">f4")
    with pypto.options([8192], strict=False), pytest.warns(pypto.TileCapacityWarning) as caught:
        assert pypto.topk(x, 2).indices.tolist() == [2**19 - 1, 2**19 - 2]
    assert [warning.filename for warning in caught] == [__file__]


def test_5_axis():
    assert all(accepts(shaped(2, 3, 4), dim=dim) for dim in (None, -1, 2, np.int8(2)))
    for dim in (0, 1, 3, -2, -4, 2**40):
        message = str(refusal(ParameterError, shaped(2, 3, 4), dim=dim))
        assert "TopK only supports the last axis" in message and f"dim={dim}" in message


@pytest.mark.parametrize("target", ["DAV_2201", "DAV_2002", "DAV_1001", "DAV_3002"])
def test_6_and_7_target(target):
    pypto.platform.npuarch = target
    assert "When TopK using radix select algo, only DAV_3510 architecture is supported." in str(
        refusal(ArchError, shaped(4), k=9, algo=RADIX)
    )
    if target == "DAV_2201":
        assert pypto.explain(shaped(4), 1).ub_bytes == 196_608
    else:
        assert target in str(refusal(ArchError, shaped(4), k=9))


def test_8_k():
    assert accepts(shaped(5), 1) and accepts(shaped(5), np.uint64(5))
    for k in (0, -1, 6, 2**62):
        assert f"k={k} " in str(refusal(ParameterError, shaped(5), k))
    assert str(2**70) in str(refusal(ParameterError, shaped(5), 2**70))
    short = pypto.view(shaped(8), [8], [0], valid_shape=[3])
    assert accepts(short, 8) and "1 to 8" in str(refusal(ParameterError, short, 9))


def test_9_tile_rank():
    pypto.set_vec_tile_shapes(32)
    assert accepts(shaped(64)) and "(32)" in str(refusal(TileShapeError, shaped(2, 64)))
    pypto.set_vec_tile_shapes(1, 8, 9999)  # The leading entries count.
    assert accepts(shaped(2, 64), 8) and "k=9" in str(refusal(TileShapeError, shaped(2, 64), 9))


def test_10_radix_needs_whole_rows():
    pypto.set_vec_tile_shapes(1, 40)
    assert accepts(shaped(2, 40), algo=RADIX) and accepts(shaped(2, 41))
    assert "The tile_shape[-1] should greater than or equal to input.shape[-1]" in str(
        refusal(TileShapeError, shaped(2, 41), algo=RADIX)
    )


def test_11_k_fits_the_tile():
    pypto.set_vec_tile_shapes(33)
    assert accepts(shaped(99), 33) and "k=34" in str(refusal(TileShapeError, shaped(99), 34))


def test_12_merge_tile_under_22_kb():
    pypto.set_vec_tile_shapes(5631)
    assert accepts(shaped(9))
    pypto.set_vec_tile_shapes(5632)
    assert "22 KB" in str(refusal(TileShapeError, shaped(9)))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_13_radix_fits_the_buffer(dtype):
    s = dtype.itemsize
    a, b = {1: (6, 22), 2: (6, 22), 4: (12, 26), 8: (22, 34)}[s]
    for n, k in [(100, 7), (129, 129), (1000, 1)]:
        w = -(-n // 128) * 128
        temp = 3 * max(a * w + max(3072, 8 * w), b * w)
        most = (253_952 - 1 - temp) // (3 * (n * s + k * (s + 4)))
        x = shaped(9999, 3, n, dtype=dtype)
        pypto.set_vec_tile_shapes(most, 5, n)
        assert pypto.explain(x, k, algo=RADIX).temp_bytes == temp
        pypto.set_vec_tile_shapes(most + 1, 5, n)
        assert "253952" in str(refusal(TileShapeError, x, k, algo=RADIX))


def test_13_a_full_buffer_is_too_full():
    pypto.set_vec_tile_shapes(10_000)  # Temp is 222,464, which leaves 31,488.
    assert accepts(shaped(9997, dtype=np.int8), 4298, algo=RADIX)
    assert "needs 253952" in str(
        refusal(TileShapeError, shaped(9998, dtype=np.int8), 4298, algo=RADIX)
    )


@pytest.mark.parametrize("algo", [MERGE, RADIX])
def test_lenient_capacity_warns_at_the_caller(algo):
    x = np.arange(8192, dtype=np.float32)[None]
    with pypto.options((1, 16384), strict=False):
        for call in (lambda: pypto.topk(x, 2, algo=algo), lambda: pypto.from_numpy(x).topk(2)):
            with pytest.warns(pypto.TileCapacityWarning, match="16384") as caught:
                assert call().indices.tolist() == [[8191, 8190]]
            assert [warning.filename for warning in caught] == [__file__]
        pypto.set_vec_tile_shapes(1, 1)
        refusal(TileShapeError, x, 2, algo=algo)


def test_no_tile_no_tile_rules():
    assert accepts(shaped(4, 10**6), 10**5) and accepts(shaped(4, 10**6), 10**5, algo=RADIX)


@pytest.mark.parametrize(
    "wrong",
    [{"k": 2.0}, {"k": True}, {"k": None}, {"dim": True}, {"dim": (1,)}, {"dim": 1.0},
     {"algo": "MERGE_SORT"}, {"algo": 0}, {"largest": "no"}, {"input": [1.0, 2.0]}],
)  # fmt: skip
def test_wrong_python_types(wrong):
    with pytest.raises(TypeError, match=next(iter(wrong))) as caught:
        pypto.topk(**{"input": shaped(2, 3), "k": 1, **wrong})
    assert type(caught.value) is TypeError


def test_error_classes():
    assert issubclass(pypto.PyptoError, RuntimeError) and issubclass(DTypeError, TypeError)
    assert issubclass(ParameterError, ValueError) and issubclass(ParameterError, pypto.PyptoError)
    assert issubclass(ArchError, ParameterError) and issubclass(TileShapeError, ParameterError)
    assert refusal(ParameterError, shaped(2), 3).code == 0xC0000
    error = refusal(ParameterError, shaped())
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), copy.code) == (ParameterError, str(error), 0xC0002)


@given(
    st.sampled_from(ALGO_DTYPES),
    st.lists(st.integers(1, 40), max_size=3),
    st.integers(1, 12_000),
    st.integers(1, 12_000),
)
def test_suggested_tiles_are_legal_and_are_proposed(algo_dtype, rows, n, k):
    (algo, dtype), k = algo_dtype, min(k, n)
    x, data_type = shaped(*rows, n, dtype=dtype), pypto.from_numpy(np.zeros(1, dtype)).dtype
    try:
        tile = pypto.suggest_tile_shapes(x.shape, data_type, k, algo)
    except TileShapeError as none:
        with pypto.options([1] * len(rows) + [k if algo is MERGE else n]):  # The smallest tile.
            assert str(none) in str(refusal(TileShapeError, x, k, algo=algo))
        return
    with pypto.options(tile):
        assert accepts(x, k, algo=algo)
    with pypto.options([1] * len(rows) + [10**6]):
        assert f"({', '.join(map(str, tile))})" in str(refusal(TileShapeError, x, k, algo=algo))


def test_an_input_tile_beyond_the_buffer_warns():
    pypto.platform.npuarch = "A2"
    pypto.set_vec_tile_shapes(64, 4096)
    assert accepts(shaped(12, 4096))  # It fills the buffer exactly, as the tile is clipped.
    x = np.random.default_rng(0).random((13, 4096), np.float32)
    for call in (lambda: pypto.topk(x, 1), lambda: pypto.explain(x, 1).run()):
        with pytest.warns(pypto.TileCapacityWarning, match="212992 bytes.* 196608") as caught:
            assert np.array_equal(call().indices[:, 0], x.argmax(1))
        assert [warning.filename for warning in caught] == [__file__]


def test_a_plan_fits_if_all_of_its_budget_does():
    pypto.platform.npuarch = "A3"
    for rows, fits in [(9, True), (10, False)]:  # A row takes 20,488 bytes.
        pypto.set_vec_tile_shapes(rows, 1024)
        assert pypto.explain(shaped(64, 1024), 1).fits is fits


@pytest.mark.parametrize(
    ("name", "target"),
    [("A2", 2201), ("a3", 2201), ("950", 3510), ("950pr", 3510), ("950DT", 3510)],
)
def test_a_product_names_its_target(name, target):
    with pypto.options(npuarch=name):
        assert pypto.platform.npuarch == f"DAV_{target}"
    with pytest.raises(ArchError, match=f"DAV_3510.*{name.upper()}"):
        pypto.platform.npuarch = f"DAV_{name}"
