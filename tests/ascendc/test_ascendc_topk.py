import pickle
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_same_bits
from sorting_cases import awkward, floats, generators, ranks, stable_order

import pypto
from pypto import ArchError, DTypeError, ParameterError, ascendc
from pypto.ascendc import TopKAlgo, TopKConfig, TopKInfo, TopKMode, TopKOrder

NORMAL, SMALL = TopKMode.TOPK_NORMAL, TopKMode.TOPK_NSMALL
RADIX = TopKConfig(TopKAlgo.RADIX_SELECT)
RADIX_DTYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", ml_dtypes.bfloat16]


def round_up(n, unit):
    return -(-n // unit) * unit


def padded(rows, mode):
    spare = -rows.shape[1] % (32 // rows.itemsize) if mode is NORMAL else 0
    return np.hstack([rows, np.zeros((len(rows), spare), rows.dtype)])


@st.composite
def problems(draw, dtypes, modes=(NORMAL, SMALL)):
    rng, mode = draw(generators), draw(st.sampled_from(modes))
    n = draw(st.integers(1, 32 if mode is SMALL else 300))
    info = TopKInfo(draw(st.integers(1, 4)), round_up(n, 32), n)
    src = awkward(rng, (info.outter, info.inner), draw(dtypes))
    return rng, src, draw(st.integers(1, n)), info, mode


def assert_selects(result, src, positions, mode, indices=None):
    assert_same_bits(result[0], padded(np.take_along_axis(src, positions, 1), mode))
    assert_same_bits(result[1], padded(positions if indices is None else indices, mode))


def best(src, k, n, largest):
    return np.array([stable_order(row[:n], largest)[:k] for row in src])


@given(problems(floats), st.booleans(), st.sampled_from(["3510", "2201", "2002"]))
def test_merge_sort_follows_the_order(problem, largest, target):
    _, src, k, info, mode = problem
    with pypto.options(npuarch=target):
        for layout in (src, src.ravel(), np.asfortranarray(src)):
            result = ascendc.topk(layout, k, info, is_largest=largest, mode=mode)
            assert_selects(result, src, best(src, k, info.n, largest), mode)


@pytest.mark.parametrize("dtype", RADIX_DTYPES)
@given(data=st.data(), order=st.sampled_from(TopKOrder), asked=st.booleans(), sort=st.booleans())
def test_radix_select_follows_its_config(dtype, data, order, asked, sort):
    _, src, k, info, mode = data.draw(problems(st.just(dtype)))
    largest = asked if order is TopKOrder.UNSET else order is TopKOrder.LARGEST
    positions = best(src, k, info.n, largest)
    if not sort:
        for row, chosen in zip(src, positions, strict=True):
            keys = ranks(row, largest)
            chosen[:] = [i for _, i in sorted((keys[i] == keys[chosen[-1]], i) for i in chosen)]
    config = TopKConfig(TopKAlgo.RADIX_SELECT, order, sort)
    result = ascendc.topk(src, k, info, is_largest=asked, mode=mode, config=config)
    assert_selects(result, src, positions, mode)


@given(problems(floats))
def test_supplied_indices_are_reported_but_break_no_tie(problem):
    rng, src, k, info, mode = problem
    labels = awkward(rng, src.shape if mode is SMALL else info.inner, np.int32)
    positions = best(src, k, info.n, True)
    indices = np.take_along_axis(np.broadcast_to(labels, src.shape), positions, 1)
    result = ascendc.topk(src, k, info, mode=mode, src_index=labels)
    assert_selects(result, src, positions, mode, indices)


@given(problems(floats, [NORMAL]))
def test_finished_rows_keep_their_values_and_report_n(problem):
    rng, src, k, info, mode = problem
    finish = rng.random((info.outter, 1)) < 0.5
    positions = best(src, k, info.n, True)
    indices = np.where(finish, np.int32(info.n), positions)
    for form in (finish, finish.ravel().tolist(), np.pad(finish.ravel(), (0, 30))):
        assert_selects(ascendc.topk(src, k, info, finish=form), src, positions, mode, indices)


def test_merge_sort_sorts_even_when_it_need_not():
    src = np.arange(32, dtype=np.float32)
    _, indices = ascendc.topk(src, 8, TopKInfo(1, 32, 32), config=TopKConfig(sorted=False))
    assert indices.tolist() == [list(range(31, 23, -1))]


def attempt(target="3510", dtype=np.float32, k=1, info=(2, 32, 32), shape=None, **options):
    src = np.zeros(shape or info[:2], dtype)
    with pypto.options(npuarch=target):
        return ascendc.topk(src, k, TopKInfo(*info), **options)


@pytest.mark.parametrize(
    ("error", "message", "arguments"),
    [
        (ArchError, "DAV_1001.*DAV_3510, DAV_2201, DAV_2002", {"target": "1001"}),
        (ArchError, "DAV_3002", {"target": "3002"}),
        (ArchError, "TopKConfig.*DAV_3510", {"target": "2201", "config": RADIX}),
        (ArchError, "TopKConfig", {"target": "2002", "config": TopKConfig(sorted=False)}),
        (DTypeError, "DT_INT32.*RADIX_SELECT", {"dtype": np.int32}),
        (DTypeError, "DT_DOUBLE", {"dtype": np.float64, "config": RADIX}),
        (DTypeError, "DT_BOOL", {"dtype": bool, "config": RADIX}),
        (DTypeError, "src_index.*DT_INT32", {"src_index": np.arange(32)}),
        (DTypeError, "finish.*DT_BOOL", {"finish": np.zeros(2)}),
        (ParameterError, "k=0", {"k": 0}),
        (ParameterError, "k=18.*1 to 17", {"k": 18, "info": (2, 32, 17)}),
        (ParameterError, "k is out of range", {"k": 2**70}),
        (ParameterError, "inner=40", {"info": (2, 40, 40)}),
        (ParameterError, "inner=4128", {"info": (1, 4128, 4128)}),
        (ParameterError, "n=32 .* inner=64", {"info": (2, 64, 32)}),
        (ParameterError, "n=33", {"info": (2, 32, 33)}),
        (ParameterError, "outter=0", {"info": (0, 32, 32)}),
        (ParameterError, "outter=", {"info": (2**59 + 2, 32, 32), "shape": 64}),
        (ParameterError, "inner=32, not 64", {"info": (2, 64, 64), "mode": SMALL}),
        (ParameterError, "holds 63", {"shape": 63}),
        (ParameterError, r"\[32, 2\]", {"shape": (32, 2)}),
        (ParameterError, r"\[1, 2, 32\]", {"shape": (1, 2, 32)}),
        (ParameterError, "1 x 32", {"src_index": np.zeros((2, 32), np.int32)}),
        (ParameterError, "2 x 32", {"src_index": np.zeros(32, np.int32), "mode": SMALL}),
        (ParameterError, "finish holds 1", {"finish": [True]}),
        (ParameterError, "NSMALL takes no finish", {"finish": [False] * 2, "mode": SMALL}),
        (ParameterError, "SELECT takes no finish", {"finish": [False] * 2, "config": RADIX}),
        (TypeError, "k must be an int", {"k": 1.0}),
        (TypeError, "mode must be", {"mode": 1}),
        (TypeError, "config must be", {"config": None}),
        (TypeError, "src_index must be a NumPy array", {"src_index": range(32)}),
    ],
)
def test_refusals(error, message, arguments):
    with pytest.raises(error, match=message):
        attempt(**arguments)


def test_float16_on_2002_limits_the_indices():
    half = {"target": "2002", "dtype": np.float16}
    labels = np.full(4096, 2048, np.int32)
    assert attempt(**half, info=(1, 2048, 2048))[1][0, 0] == 0
    assert attempt(**half, info=(1, 4096, 4096), src_index=labels)[1][0, 0] == 2048
    assert attempt("2002", info=(1, 4096, 4096), src_index=labels + 1)[1][0, 0] == 2049
    with pytest.raises(ParameterError, match="inner=2080"):
        attempt(**half, info=(1, 2080, 2080))
    with pytest.raises(ParameterError, match="holds 2049"):
        attempt(**half, info=(1, 4096, 4096), src_index=labels + 1)


@pytest.mark.parametrize("dtype", [np.float16, "float32", pypto.DT_FP16])
@pytest.mark.parametrize("g", [0, 1])
@pytest.mark.parametrize("m", [0, 1])
def test_tmp_size(dtype, g, m):
    s, e = (4 if dtype == "float32" else 2), 32 * 5
    table = {
        "2201": ((16 + 4 * g) * 96, (8 + 4 * g + 4 * m) * e + 64),
        "3510": ((16 + 4 * g) * 96, (8 + 4 * g) * e),
        "2002": ((16 * s + 4) * 96, 16 * s * e),
    }
    flags = {"is_init_index": not g, "is_largest": not m}
    for target, (normal, small) in table.items():
        pypto.platform.npuarch = target
        assert ascendc.topk_tmp_size(96, 5, dtype, mode=NORMAL, **flags) == normal
        assert ascendc.topk_tmp_size(32, 5, dtype, mode=SMALL, **flags) == small


def test_tmp_size_refuses_what_topk_refuses():
    with pytest.raises(DTypeError, match="DT_INT8"):
        ascendc.topk_tmp_size(32, 1, np.int8)
    with pytest.raises(ParameterError, match="inner=33"):
        ascendc.topk_tmp_size(33, 1, np.float32)
    with pytest.raises(ParameterError, match="outter="):
        ascendc.topk_tmp_size(32, 2**62, np.float32, mode=SMALL)
    with pypto.options(npuarch="1001"), pytest.raises(ArchError):
        ascendc.topk_tmp_size(32, 1, np.float32)


def test_parameters_pickle_by_their_public_names():
    values = [TopKInfo(1, 32, 9), RADIX, SMALL, ascendc.MrgSort4Info((1, 2, 3, 4))]
    stored = pickle.dumps(values)
    assert pickle.loads(stored) == values
    assert b"ascendc._" not in stored


def test_importing_reaches_the_models_without_loading_go():
    code = "import pypto; pypto.ascendc.TopKConfig(); print(open('/proc/self/maps').read())"
    maps = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert b"_multiarray_umath" in maps
    assert b"pypto/_engine" not in maps
