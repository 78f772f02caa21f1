"""Region proposals, records and their merges."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_same_bits
from sorting_cases import awkward, floats, generators, order_in_runs, ranks, stable_order

import pypto
from pypto import ArchError, DTypeError, ParameterError, ascendc
from pypto.ascendc import MrgSort4Info

repeats = st.integers(0, 5)
lengths = st.sampled_from([0, 1, 16, 32, 48]) | st.integers(0, 70)


def make_records(scores, indices):
    """Lay records out byte by byte."""
    raw = np.zeros((len(scores), 8), np.uint8)
    raw[:, : scores.itemsize] = scores.view(np.uint8).reshape(-1, scores.itemsize)
    raw[:, 4:] = indices.view(np.uint8).reshape(-1, 4)
    fields = {"score": (scores.dtype, 0), "index": (np.uint32, 4)}
    return raw.reshape(-1).view(np.dtype(fields))


class Proposals:
    target, merge = "2002", staticmethod(ascendc.mrg_sort4)

    @staticmethod
    def holding(rng, scores):
        items = awkward(rng, (len(scores), 8), scores.dtype)
        items[:, 4] = scores
        return items


class Records:
    target, merge = "3002", staticmethod(ascendc.mrg_sort)

    @staticmethod
    def holding(rng, scores):
        return make_records(scores, awkward(rng, len(scores), np.uint32))


@pytest.fixture(params=[Proposals, Records])
def kind(request):
    pypto.platform.npuarch = request.param.target
    return request.param


def sorted_scores(rng, counts, dtype):
    parts = np.split(awkward(rng, sum(counts), dtype), np.cumsum(counts)[:-1])
    return [part[stable_order(part)] for part in parts]


def merge_by_heads(scores, suspend=False):
    """Take the best head, one at a time. Return positions in the joined queues, and the counts."""
    keys, taken, order = [ranks(queue) for queue in scores], [0, 0, 0, 0], []
    while heads := [(k[taken[q]], q) for q, k in enumerate(keys) if taken[q] < len(k)]:
        _, q = min(heads)
        order.append(sum(map(len, keys[:q])) + taken[q])
        taken[q] += 1
        if suspend and taken[q] == len(keys[q]):
            break
    return order, tuple(taken)


def assert_reordered(dst, items, order):
    assert (dst.dtype, dst.shape[1:]) == (items.dtype, items.shape[1:])
    assert dst.tobytes() == b"".join(items[i : i + 1].tobytes() for i in order)


@given(generators, floats, repeats, st.integers(0, 5))
def test_concat_and_extract_touch_one_field(rng, dtype, repeat, mode):
    pypto.platform.npuarch, count = "2002", 16 * repeat
    src, dst = awkward(rng, count + 3, dtype), awkward(rng, (count + 2, 8), dtype)
    kept, fresh = dst.copy(), np.zeros((count, 8), dtype)
    kept[:count, mode] = fresh[:, mode] = src[:count]
    assert_same_bits(ascendc.proposal_concat(src, repeat, mode), fresh)
    assert ascendc.proposal_concat(src, repeat, mode, dst=dst) is dst
    assert_same_bits(dst, kept)
    assert_same_bits(ascendc.proposal_extract(dst, repeat, mode), src[:count])


@given(generators, floats, repeats)
def test_rp_sort16_moves_whole_proposals(rng, dtype, repeat):
    pypto.platform.npuarch = "2002"
    src = awkward(rng, (2 * 16 * repeat + 2, 8), dtype)[::2]
    expected = src[order_in_runs(src[: 16 * repeat, 4], 16)]
    assert_same_bits(ascendc.rp_sort16(src, repeat), expected)


@given(generators, floats, repeats | st.just(255))
def test_sort32_writes_8_byte_records(rng, dtype, repeat):
    src, index = awkward(rng, 32 * repeat + 1, dtype), awkward(rng, 32 * repeat, np.uint32)
    order = order_in_runs(src[:-1], 32)
    expected = make_records(src[order], index[order])
    for labels in (index, index.view(np.int32)):
        records = ascendc.sort32(src, labels, repeat)
        assert (records.dtype, records.tobytes()) == (expected.dtype, expected.tobytes())


@given(generators, floats, st.tuples(*[lengths] * 4), st.integers(2, 4), st.booleans())
def test_merge_takes_the_best_head(kind, rng, dtype, counts, valid, suspend):
    scores = sorted_scores(rng, counts, dtype)
    items = kind.holding(rng, np.concatenate(scores))
    order, consumed = merge_by_heads(scores[:valid], suspend)
    starts = np.cumsum(counts)[:-1]
    overlong = [items[start:] for start in (0, *starts)]
    for queues in (items, np.split(items, starts)[:valid], overlong):
        result = kind.merge(queues, MrgSort4Info(counts, suspend, 2**valid - 1))
        assert_reordered(result.dst, items, order)
        assert result.consumed == consumed


@given(generators, floats, lengths, st.integers(2, 4))
def test_each_repeat_merges_the_next_four_queues(kind, rng, dtype, length, times):
    scores = sorted_scores(rng, [length] * 4 * times, dtype)
    items = kind.holding(rng, np.concatenate(scores))
    firsts = range(0, len(scores), 4)
    order = [q * length + i for q in firsts for i in merge_by_heads(scores[q : q + 4])[0]]
    result = kind.merge(items, MrgSort4Info(np.full(4, length), repeat_times=times))
    assert_reordered(result.dst, items, order)
    assert result.consumed == (length,) * 4


def test_the_longest_queues_merge(kind):
    rng = np.random.default_rng(0)
    scores = np.concatenate(sorted_scores(rng, [4095] * 4, np.float32))
    items = kind.holding(rng, scores)
    assert_reordered(kind.merge(items, MrgSort4Info([4095] * 4)).dst, items, stable_order(scores))


def test_records_that_numpy_has_repacked_still_merge():
    records = ascendc.sort32(np.arange(64, dtype=np.float16), np.arange(64, dtype=np.uint32), 2)
    packed = records.astype([("score", ">f2"), ("index", ">u4")])
    dst, _ = ascendc.mrg_sort(packed, MrgSort4Info([32, 32, 0, 0]))
    assert dst.dtype == records.dtype
    assert dst["index"].tolist() == dst["score"].tolist() == list(range(63, -1, -1))


@pytest.mark.parametrize(
    ("message", "pieces", "info"),
    [
        (r"element_lengths\[1\]=4096", 4, MrgSort4Info([4, 4096, 4, 4])),
        (r"element_lengths\[3\]=-1", 4, MrgSort4Info([4, 4, 4, -1], valid_bit=3)),
        ("3 entries", 4, MrgSort4Info([4, 4, 4])),
        ("5 entries", 4, MrgSort4Info([4] * 5)),
        ("valid_bit=5", 4, MrgSort4Info([4] * 4, valid_bit=5)),
        ("4 queues, but 2", 2, MrgSort4Info([4] * 4)),
        ("list of 1", 1, MrgSort4Info([4] * 4)),
        ("list of 8", 8, MrgSort4Info([4] * 4)),
        (r"queues\[2\] holds 8 .* reads 9", 4, MrgSort4Info([4, 4, 9, 4])),
        ("holds 32 .* reads 48", 0, MrgSort4Info([4] * 4, repeat_times=3)),
        ("repeat_times=0", 0, MrgSort4Info([4] * 4, repeat_times=0)),
        ("repeat_times=256", 0, MrgSort4Info([0] * 4, repeat_times=256)),
        ("equal", 0, MrgSort4Info([4, 4, 4, 3], repeat_times=2)),
        ("valid_bit=15", 0, MrgSort4Info([4] * 4, valid_bit=7, repeat_times=2)),
        ("suspension", 0, MrgSort4Info([4] * 4, True, repeat_times=2)),
        ("contiguous", 4, MrgSort4Info([4] * 4, repeat_times=2)),
    ],
)
def test_merge_refusals(kind, message, pieces, info):
    items = kind.holding(np.random.default_rng(0), np.zeros(32, np.float16))
    with pytest.raises(ParameterError, match=message):
        kind.merge(np.split(items, pieces) if pieces else items, info)


@pytest.mark.parametrize("intruder", [1, np.nan])
def test_an_unsorted_queue_is_named(kind, intruder):
    scores = np.zeros(32, np.float32)
    scores[22] = intruder
    items = kind.holding(np.random.default_rng(0), scores)
    with pytest.raises(ParameterError, match="queue 2 is not sorted: its record 6"):
        kind.merge(items, MrgSort4Info([8] * 4, if_exhausted_suspension=True))
    with pytest.raises(ParameterError, match="queue 5 is not sorted: its record 2"):
        kind.merge(items, MrgSort4Info([4] * 4, repeat_times=2))


def test_queues_share_one_type(kind):
    queues = [kind.holding(np.random.default_rng(0), np.zeros(2, t)) for t in ("f2", "f4")]
    with pytest.raises(DTypeError, match=r"queues\[1\].*DT_FP32.*DT_FP16"):
        kind.merge(queues, MrgSort4Info([2, 2, 0, 0], valid_bit=3))


HALVES, INDEX = np.zeros((32, 8), np.float16), np.zeros(64, np.uint32)
FOURS = MrgSort4Info([4] * 4)
CALLS = {
    "proposal_concat": ((HALVES[:, 0], 1, 4), ["2002", "1001"]),
    "proposal_extract": ((HALVES, 1, 4), ["2002", "1001"]),
    "rp_sort16": ((HALVES, 1), ["2002", "1001"]),
    "mrg_sort4": ((HALVES, FOURS), ["2002", "1001"]),
    "sort32": ((HALVES[:, 0], INDEX, 1), ["3510", "2201", "3002"]),
    "mrg_sort": ((make_records(HALVES[:8].ravel(), INDEX), FOURS), ["3510", "2201", "3002"]),
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("target", ["3510", "2201", "2002", "1001", "3002"])
def test_targets(name, target):
    pypto.platform.npuarch, (arguments, targets) = target, CALLS[name]
    if target in targets:
        assert len(getattr(ascendc, name)(*arguments)) > 0
    else:
        with pytest.raises(ArchError, match=f"{target} has no {name};.*" + ", DAV_".join(targets)):
            getattr(ascendc, name)(*arguments)


@pytest.mark.parametrize(
    ("target", "name", "arguments", "error", "message"),
    [
        ("1001", "rp_sort16", (HALVES.astype("f4"), 1), DTypeError, "DT_FP32"),
        ("2002", "rp_sort16", (HALVES.astype("f8"), 1), DTypeError, "DT_DOUBLE"),
        ("2002", "rp_sort16", (HALVES, 3), ParameterError, "holds 256 .* reaches 384"),
        ("2002", "rp_sort16", (HALVES, -1), ParameterError, "repeat=-1"),
        ("2002", "rp_sort16", (HALVES.T, 1), ParameterError, r"\[8, 32\]"),
        ("2002", "rp_sort16", ([0.0] * 128, 1), TypeError, "NumPy array"),
        ("2002", "proposal_concat", (HALVES, 256, 0), ParameterError, "repeat=256"),
        ("2002", "proposal_concat", (HALVES, 1, 6), ParameterError, "mode=6"),
        ("2002", "proposal_extract", (HALVES, 1, -1), ParameterError, "mode=-1"),
        ("2002", "proposal_extract", (HALVES, 2**60, 0), ParameterError, "repeat="),
        ("2002", "mrg_sort4", (HALVES.T, FOURS), ParameterError, r"\[8, 32\]"),
        ("2002", "mrg_sort4", (None, FOURS), TypeError, "queues must be"),
        ("2002", "mrg_sort4", (HALVES, [4] * 4), TypeError, "MrgSort4Info"),
        ("3510", "sort32", (HALVES, INDEX, 3), ParameterError, "index holds 64"),
        ("3510", "sort32", (HALVES, INDEX, 2**59), ParameterError, "repeat="),
        ("3510", "sort32", (HALVES, np.arange(32), 1), DTypeError, "DT_INT64"),
        ("3510", "mrg_sort", (HALVES, FOURS), DTypeError, "as sort32 returns"),
    ],
)
def test_refusals(target, name, arguments, error, message):
    pypto.platform.npuarch = target
    with pytest.raises(error, match=message):
        getattr(ascendc, name)(*arguments)


def test_a_refused_dst_is_left_as_it_was():
    pypto.platform.npuarch = "2002"
    memory, src = np.ones((32, 8), np.float16), np.zeros(16, np.float16)
    for message, values, dst in [
        ("overlaps", memory[:2].ravel(), memory),
        ("overlaps", memory[:16, 0], memory),
        ("holds 120", src, memory[:15]),
        ("contiguous", src, memory[::2]),
        ("writable", src, np.broadcast_to(memory, memory.shape)),
        ("native", src, memory.view(">f2")),
        ("DT_INT16", src, memory.view(np.int16)),
        ("rows of 8", src, memory.reshape(8, 32)),
    ]:
        with pytest.raises(pypto.PyptoError, match=message):
            ascendc.proposal_concat(values, 1, 4, dst=dst)
    assert (memory == 1).all()
