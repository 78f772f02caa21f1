"""Hostile arguments. Each gets the right answer, or an error of ours that says what is wrong."""

import contextlib
import math
import os

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from processes import run

import pypto
from pypto.testing import reference_topk

RADIX = pypto.TopKAlgo.RADIX_SELECT
# FUZZ_EXAMPLES=20000 makes a longer search.
fuzz = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 150)))

EDGES = [2**bits + step for bits in (7, 16, 31, 32, 62, 63, 64) for step in (-1, 0, 1)]
small = st.integers(-2, 5)
huge = st.sampled_from([*EDGES, *(-edge for edge in EDGES)]) | st.just(5000).map(lambda n: 10**n)
numbers = st.one_of(small, small, huge, small.map(np.int8), st.just(np.uint64(2**64 - 1)))
junk = st.sampled_from(
    [
        *(None, True, 1.0, math.nan, "1", "\0\udc80", b"1", (1,), [[1]], {}, ..., int),
        *(np.True_, np.array(1), np.array([1, 2]), np.float32(1), RADIX, pypto.DT_INT8),
    ]
)
anything = numbers | junk
lists = st.lists(numbers, max_size=5) | junk


def mostly(sound, hostile=anything):
    """Keep most arguments sound, or the first bad one would hide all the others."""
    return st.integers(0, 3).flatmap(lambda roll: hostile if roll == 3 else sound)


def pairs(least, most):
    return mostly(st.tuples(*[mostly(st.integers(least, most), numbers)] * 2), lists)


@contextlib.contextmanager
def clear_refusals():
    """Let through no error but our own refusals: none from NumPy, the wrappers or a panic."""
    try:
        yield
    except (pypto.ParameterError, pypto.DTypeError, MemoryError) as error:
        assert 0 < len(str(error)) < 2000
    except TypeError as error:
        assert any(words in str(error) for words in (" must ", " takes ", "separate")), error


def assert_same_bits(result, expected):
    values, indices = map(np.asarray, result)
    assert np.array_equal(indices, expected[1])
    assert values.dtype == expected[0].dtype and values.tobytes() == expected[0].tobytes()


X = np.random.default_rng(0).integers(0, 4, (3, 5)).astype(np.float32)


@fuzz
@given(
    mostly(st.integers(1, 5)),
    st.fixed_dictionaries(
        {
            "dim": mostly(st.sampled_from([None, -1, 1])),
            "largest": mostly(st.booleans()),
            "algo": mostly(st.sampled_from(pypto.TopKAlgo)),
        }
    ),
    st.none() | pairs(4, 40),
)
def test_topk_and_explain(k, keywords, tile):
    for call in (pypto.topk, lambda *a, **kw: pypto.explain(*a, **kw).run()):
        with clear_refusals(), pypto.options(vec_tile_shapes=tile):
            result = call(X, k, **keywords)
            assert keywords["dim"] in (None, -1, 1)
            expected = reference_topk(X, int(k), -1, bool(keywords["largest"]))
            assert_same_bits(result, expected)


@fuzz
@given(
    mostly(st.integers(0, 3)),
    mostly(st.sampled_from([-1, 0])),
    st.fixed_dictionaries({"lengths": st.tuples(*[mostly(st.integers(0, 5), numbers)] * 3)})
    | st.dictionaries(
        st.sampled_from(["nan", "index_dtype", "out", "lengths"]), anything | lists, max_size=1
    ),
)
def test_host_topk(k, dim, keywords):
    with clear_refusals():
        result = pypto.host.topk(X, k, dim, **keywords)
        if keywords.get("lengths") is None:
            assert_same_bits(result, reference_topk(X, int(k), int(dim)))
        else:
            assert (result.indices < np.expand_dims(keywords["lengths"], int(dim))).all()


@fuzz
@given(pairs(1, 999), mostly(st.sampled_from(pypto.DataType)), mostly(st.integers(1, 9)))
def test_shapes(shape, dtype, k):
    with clear_refusals():
        assert pypto.Tensor(shape, dtype).shape == list(shape)
    with clear_refusals():
        tile = pypto.suggest_tile_shapes(shape, dtype, k, RADIX)
        assert len(tile) == len(shape) and math.prod(map(int, shape)) < 2**31 and tile[-1] >= k


@fuzz
@given(pairs(1, 6), pairs(0, 2), st.none() | pairs(0, 2))
def test_views(shape, offsets, valid_shape):
    with clear_refusals():
        window = pypto.view(X, shape, offsets, valid_shape=valid_shape)
        (row, column), (rows, columns) = map(int, offsets), window.valid_shape
        assert window.shape == list(shape)
        values, _ = pypto.topk(window, 1)
        maxima = X[row:, column:][:rows, :columns].max(1, initial=-np.inf)
        assert values.numpy()[:rows, 0].tolist() == maxima.tolist()


@fuzz
@given(anything | st.text() | st.from_regex(r"(?i)\s?(dav_)?2201\s?", fullmatch=True), lists)
def test_settings(value, tile):
    with clear_refusals():
        pypto.set_num_threads(value)
        assert pypto.get_num_threads() == value
    with clear_refusals(), pypto.options(npuarch=value):
        assert value is None or pypto.platform.npuarch[4:] in value
    with clear_refusals(), pypto.options(vec_tile_shapes=tile):
        assert pypto.get_vec_tile_shapes() == list(tile or [])
    with clear_refusals():
        pypto.explain(X, 1).trace(value)
        assert 0 <= value < len(X)


@pytest.mark.parametrize("shape", [(0, 2**62), (2**62, 0, 1), (2**62, 1), (2**31, 2**31), (2**62,)])
def test_outputs_that_no_array_can_hold(shape):
    x = np.broadcast_to(np.int8(1), shape)
    with pytest.raises(pypto.ParameterError, match="TopK takes"):
        pypto.topk(x, shape[-1], algo=RADIX)
    with pytest.raises((MemoryError, ValueError), match=r"Unable to allocate|too big|shape"):
        pypto.host.topk(x, shape[-1])


DTYPES = [*map(np.dtype, ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"])]


@st.composite
def odd_arrays(draw):
    """Random bits, at any address and with any strides, overlapping or not, in either order."""
    dtype = draw(st.sampled_from([*DTYPES, np.dtype(ml_dtypes.bfloat16)]))
    dtype = dtype.newbyteorder(draw(st.sampled_from("<>")))
    shape = draw(st.lists(st.integers(1, 4), max_size=3))
    shape.insert(draw(st.integers(0, len(shape))), draw(st.sampled_from([1, 7, 33, 300, 5000])))
    unit = draw(st.sampled_from([1, dtype.itemsize, dtype.itemsize]))
    strides = [unit * draw(st.sampled_from([1, 0, -1]) | st.integers(-40, 40)) for _ in shape]
    reaches = [stride * (size - 1) for stride, size in zip(strides, shape, strict=True)]
    shift = unit * draw(st.integers(0, 7))
    random = np.random.default_rng(draw(st.integers(0, 9)))
    memory = random.integers(0, 256, shift + sum(map(abs, reaches)) + dtype.itemsize, np.uint8)
    x = np.ndarray(shape, dtype, memory, shift - sum(min(reach, 0) for reach in reaches), strides)
    x.flags.writeable = draw(st.booleans())
    return x


def plain_copy(x):
    bits = np.dtype(f"u{x.itemsize}")
    return x.view(bits.newbyteorder(x.dtype.byteorder)).astype(bits).view(x.dtype.newbyteorder("="))


@fuzz
@given(odd_arrays(), st.booleans(), st.data())
def test_strides_byte_orders_and_alignments(x, largest, data):
    plain, dim = plain_copy(x), data.draw(st.integers(-x.ndim, x.ndim - 1))
    k = data.draw(st.integers(0, x.shape[dim]))
    result = pypto.host.topk(x, k, dim, largest, nan="first")
    assert_same_bits(result, reference_topk(plain, k, dim, largest))
    if plain.dtype != np.float64:
        k = data.draw(st.integers(1, x.shape[-1]))
        expected = reference_topk(plain, k, -1, largest)
        assert_same_bits(pypto.topk(x, k, None, largest, RADIX), expected)
        assert_same_bits(pypto.topk(pypto.from_numpy(x), k, None, largest, RADIX), expected)
        assert_same_bits(pypto.explain(x, k, None, largest, RADIX).run(), expected)


MALFORMED = ["0", "-1", "4097", "2.0", "1e3", "9" * 5000, "%s%n", "é\n", "\udcff", "DAV_", "avx513"]


@pytest.mark.parametrize(
    ("name", "named"),
    [("PYPTO_NUM_THREADS",) * 2, ("PYPTO_ISA",) * 2, ("PYPTO_NPU_ARCH", "NPU architecture")],
)
def test_malformed_variable_fails_the_call_and_not_the_import(name, named):
    # Each child imports the package afresh and starts its own Go.
    run(f"""
        def child():
            os.environ[{name!r}] = value
            for module in [module for module in sys.modules if module.startswith("pypto")]:
                del sys.modules[module]
            import pypto
            for _ in range(2):
                with raises(pypto.ParameterError, {named!r}):
                    pypto.topk(np.ones(4, np.float32), 1)
        for value in {MALFORMED!a}:
            in_child(child)
    """)


def test_variables_may_be_blank_or_loosely_written():
    script = "check(); print(pypto.get_num_threads() > 0, pypto.platform.npuarch)"
    assert run(script, PYPTO_NUM_THREADS="", PYPTO_ISA=" ", PYPTO_NPU_ARCH="") == "True DAV_3510\n"
    script = "check(); pypto.show_config()"
    shown = run(script, PYPTO_NUM_THREADS=" 3\n", PYPTO_ISA="Portable ", PYPTO_NPU_ARCH=" dav_2201")
    assert all(part in shown for part in ("portable", "threads: 3", "DAV_2201"))
