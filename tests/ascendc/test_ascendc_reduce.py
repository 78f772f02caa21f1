from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_same_bits, bits
from sorting_cases import awkward, floats, generators, stable_order

import pypto
from pypto import ArchError, DTypeError, ParameterError
from pypto.ascendc import get_reduce_max_cnt, repeat_reduce_max

layouts = st.sampled_from(["value_index", "index_value", "only_value", "only_index"])
strides = st.integers(0, 10)


@pytest.fixture(autouse=True)
def target(default_settings):
    pypto.platform.npuarch = "2201"


def store(dst, repeats, layout, stride):
    for number, elements in enumerate(repeats):
        index = stable_order(elements)[0]
        parts = {"value": bits(elements)[index], "index": index}
        result = [parts[word] for word in layout.split("_") if word != "only"]
        bits(dst)[number * stride * len(result) :][: len(result)] = result
    return dst


def blank(results, layout, dtype):
    width = 1 if layout.startswith("only") else 2
    return np.zeros(results * width, np.uint32 if layout == "only_index" else dtype)


def assert_reports_the_maximum_of(elements):
    value, index = get_reduce_max_cnt()
    assert index == stable_order(elements)[0]
    assert (value.dtype, value.tobytes()) == (elements.dtype, elements[index:][:1].tobytes())


@given(generators, floats, layouts, st.integers(1, 600), st.integers(0, 40))
def test_by_count(rng, dtype, layout, count, spare):
    src = awkward(rng, count + spare, dtype)
    repeats = np.split(src[:count], range(256 // src.itemsize, count, 256 // src.itemsize))
    expected = store(blank(len(repeats), layout, dtype), repeats, layout, 1)
    assert_same_bits(repeat_reduce_max(src, layout, count=count), expected)
    assert_reports_the_maximum_of(src[:count])


@given(generators, floats, layouts, st.integers(1, 6), strides, strides, strides)
def test_by_strides(rng, dtype, layout, repeat, dst_stride, block_stride, repeat_stride):
    blocks = np.arange(repeat)[:, None] * repeat_stride + np.arange(8) * block_stride
    src = awkward(rng, (blocks.max() + 1, 32 // np.dtype(dtype).itemsize), dtype)
    repeats, flat = src[blocks].reshape(repeat, -1), src.ravel()
    options = {"repeat": repeat, "dst_repeat_stride": dst_stride}
    options |= {"src_block_stride": block_stride, "src_repeat_stride": repeat_stride}
    zeros = blank((repeat - 1) * dst_stride + 1, layout, dtype)
    dst = awkward(rng, len(zeros) + 2, zeros.dtype)
    kept = store(dst.copy(), repeats, layout, dst_stride)

    fresh = repeat_reduce_max(flat, layout, **options)
    assert_same_bits(fresh, store(zeros, repeats, layout, dst_stride))
    assert repeat_reduce_max(flat, layout, dst=dst, **options) is dst
    assert_same_bits(dst, kept)
    assert_reports_the_maximum_of(repeats.ravel())
    with pytest.raises(ParameterError, match="src holds"):
        repeat_reduce_max(flat[:-1], layout, **options)
    with pytest.raises(ParameterError, match="dst holds"):
        repeat_reduce_max(flat, layout, dst=dst[:-3], **options)


def test_a_count_may_pass_255_repeats():
    src = np.arange(70_000, dtype=np.float32)
    assert repeat_reduce_max(src, "only_value", count=len(src)).tolist() == [*src[63::64], 69_999]
    assert get_reduce_max_cnt() == (69_999, 69_999)


@pytest.mark.parametrize("nothing", [{"count": 0}, {"repeat": 0}])
def test_an_empty_call_leaves_no_maximum(nothing):
    repeat_reduce_max(np.ones(1, np.float32), "only_value", count=1)
    assert repeat_reduce_max(np.ones(0, np.float32), "value_index", **nothing).shape == (0,)
    with pytest.raises(ParameterError, match="no maximum"):
        get_reduce_max_cnt()


def test_each_thread_has_its_own_maximum():
    src = np.arange(64, dtype=np.float32)
    repeat_reduce_max(src, "only_value", count=10)
    with ThreadPoolExecutor(1) as other:
        with pytest.raises(ParameterError, match="call repeat_reduce_max first"):
            other.submit(get_reduce_max_cnt).result()
        other.submit(repeat_reduce_max, src, "only_value", count=20).result()
        assert get_reduce_max_cnt() == (9, 9)
        assert other.submit(get_reduce_max_cnt).result() == (19, 19)


@pytest.mark.parametrize(
    ("error", "message", "options"),
    [
        (ParameterError, "neither", {}),
        (ParameterError, "both", {"count": 1, "repeat": 1}),
        (ParameterError, "reaches 129", {"count": 129}),
        (ParameterError, "count=-1", {"count": -1}),
        (ParameterError, "count=", {"count": 2**63 - 1}),
        (ParameterError, "repeat=256", {"repeat": 256, "src_repeat_stride": 0}),
        (ParameterError, "src_block_stride=-1", {"repeat": 1, "src_block_stride": -1}),
        (ParameterError, "src_repeat_stride=65536", {"repeat": 1, "src_repeat_stride": 65536}),
        (ParameterError, "dst_repeat_stride=", {"repeat": 2, "dst_repeat_stride": 2**62}),
        (ParameterError, "dst_repeat_stride=2 .* count", {"count": 1, "dst_repeat_stride": 2}),
        (ParameterError, "dst holds 4", {"repeat": 2, "dst_repeat_stride": 2}),
        (ParameterError, "value_index, index_value", {"count": 1, "layout": "max\0\ud800"}),
        (
            DTypeError,
            "DT_UINT32",
            {"count": 1, "layout": "only_index", "src": np.zeros(1, np.float16)},
        ),
        (DTypeError, "DT_INT32", {"count": 1, "src": np.zeros(1, np.int32)}),
        (TypeError, "count must be an int", {"count": 1.5}),
    ],
)
def test_a_refusal_changes_nothing(error, message, options):
    src, dst = np.arange(128, dtype=np.float32), np.ones(4, np.float32)
    repeat_reduce_max(src, "only_value", count=5)
    with pytest.raises(error, match=message):
        repeat_reduce_max(**{"src": src, "layout": "value_index", "dst": dst, **options})
    assert (dst == 1).all()
    assert get_reduce_max_cnt() == (4, 4)


def test_dst_may_touch_src_but_not_overlap_it():
    memory = np.arange(66, dtype=np.float32)
    with pytest.raises(ParameterError, match="overlaps"):
        repeat_reduce_max(memory[:64], "only_value", repeat=1, dst=memory[63:])
    repeat_reduce_max(memory[:64], "only_value", repeat=1, dst=memory[64:])
    assert memory[63:].tolist() == [63, 63, 65]


@pytest.mark.parametrize("other", ["3510", "2002", "1001", "3002"])
def test_only_2201_has_the_reductions(other):
    pypto.platform.npuarch = other
    with pytest.raises(ArchError, match="DAV_2201"):
        repeat_reduce_max(np.zeros(64, np.float32), "only_value", repeat=1)
    with pytest.raises(ArchError, match="DAV_2201"):
        get_reduce_max_cnt()


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_only_index_writes_its_bits_to_a_dst_of_the_sources_dtype(dtype):
    per_repeat = 256 // np.dtype(dtype).itemsize
    src, dst = np.zeros(2 * per_repeat, dtype), np.full(3, 7, np.uint32).view(dtype)
    src[5] = src[per_repeat + 60] = 1
    assert repeat_reduce_max(src, "only_index", repeat=2, dst_repeat_stride=2, dst=dst) is dst
    assert dst.view(np.uint32).tolist() == [5, 7, 60]
    with pytest.raises(ParameterError, match=f"reaches {len(dst)}"):
        repeat_reduce_max(src, "only_index", repeat=2, dst_repeat_stride=2, dst=dst[:-1])
