import copy
import pickle
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count, pairwise

import numpy as np
import pytest
from host_cases import DTYPES, assert_same
from job_references import best_among, tied_values

import pypto
from pypto.host import RunningTopK

EDGES = [0, 3, 3, 40, 41, 700, 2900, 3000, 6000]


def expected(scores, k, *order, seen=None):
    allowed = np.ones(scores.shape, bool) if seen is None else ~seen
    rows = [(row[own], own.nonzero()[0]) for row, own in zip(scores, allowed, strict=True)]
    return best_among(rows, scores.dtype, k, *order)


def fed(best, scores, spans):
    for start, end in spans:
        best.update(scores[:, start:end], offset=start)
    return best


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("largest", [True, False])
@pytest.mark.parametrize("nan", ["first", "largest", "last"])
def test_any_order_of_blocks_and_merges_gives_one_topk(dtype, largest, nan):
    random = np.random.default_rng(0)
    scores = tied_values(random, dtype, (3, EDGES[-1]))
    seen = random.random(scores.shape) < [[0], [0.3], [0.999]]
    for k in (1, 20, 900):
        spans = random.permutation(list(pairwise(EDGES)))
        parts = [
            fed(RunningTopK(k, largest, nan=nan, exclude=seen.nonzero()), scores, own)
            for own in (spans[:4], spans[4:7], [])
        ]
        parts[2].merge(parts[1])
        parts[2].merge(pickle.loads(pickle.dumps(parts[0])))
        result = fed(parts[2], scores, spans[7:]).result()
        assert_same(result, expected(scores, k, largest, nan, seen=seen))


@pytest.mark.parametrize("trend", [0, 1e-3, -1e-3])
@pytest.mark.parametrize("order", "CF")
def test_blocks_follow_one_another_and_results_may_come_between(trend, order):
    random = np.random.default_rng(1)
    scores = (random.normal(size=(9, 50_000)) + trend * np.arange(50_000)).astype("f4", order)
    seen = scores > np.quantile(scores, 0.9995)
    rows, ids = random.permutation(np.tile(seen.nonzero(), 2), 1)
    best = RunningTopK(30, exclude=(rows, ids))
    for end in range(2500, 50_001, 2500):
        best.update(scores[:, end - 2500 : end])
        if end % 12_500 == 0:
            assert_same(best.result(), expected(scores[:, :end], 30, seen=seen[:, :end]))


def test_threads_may_share_an_accumulator():
    scores, best = np.random.default_rng(2).integers(0, 999, (8, 64_000)), RunningTopK(50)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda i: fed(best, scores, [(i, i + 1000)]), range(0, 64_000, 1000)))
    assert_same(best.result(), expected(scores, 50))


def test_a_block_may_be_given_again_as_after_an_interrupt():
    scores = np.random.default_rng(3).normal(size=(2, 3000))
    best = fed(RunningTopK(10), scores, [(0, 1000), (1000, 3000), (1000, 3000), (0, 1000)])
    assert_same(best.result(), expected(scores, 10))


@pytest.mark.parametrize("k", [2, 40])
@pytest.mark.parametrize("first", [0, 1])
def test_two_scores_for_one_id_are_refused(k, first):
    blocks = [[1.0, 2.0]], [[8.0, 9.0]]
    best, shard = other(k, blocks[first], 0), other(k, blocks[1 - first], 0)
    for step in (lambda: best.merge(shard), lambda: best.update(blocks[1 - first], 0)):
        with pytest.raises(pypto.ParameterError, match="offset"):
            step()
    assert_same(best.result(), expected(np.array(blocks[first]), k))


@pytest.mark.parametrize("k", [1, 7, 16, 17, 200])
def test_overlapping_blocks_and_merges_count_an_item_once(k):
    random = np.random.default_rng(k)
    scores = tied_values(random, np.dtype("f4"), (5, 900)) + (k % 2) * random.random(900, "f4")
    spans = [*np.sort(random.integers(0, 901, (12, 2))), (0, 500), (450, 900)]
    best, shard = fed(RunningTopK(k), scores, spans[::2]), fed(RunningTopK(k), scores, spans[1::2])
    for merged in (shard, best, shard):
        best.merge(merged)
    assert_same(best.result(), expected(scores, k))


@pytest.mark.parametrize("before", [0, 1])
def test_an_update_may_be_given_again_wherever_it_was_interrupted(before):
    blocks = [np.array([[1.0, 2.0]]), np.array([[8.0, 9.0]]), np.array([[5.0]])]

    def interrupt(frame, event, _):
        # Python looks for signals as a function starts, and once a call has returned.
        is_ours = frame.f_code is not RunningTopK.update.__code__
        if is_ours and event in ("call", "return", "c_return") and next(events) == moment:
            raise KeyboardInterrupt

    for moment in count():  # noqa: B007
        best, events = fed(RunningTopK(4), blocks[0], [(0, 2)][:before]), count()
        sys.setprofile(interrupt)
        try:
            best.update(blocks[before])
        except KeyboardInterrupt:
            for block in blocks[before:]:
                best.update(block)
            assert_same(best.result(), expected(np.hstack(blocks), 4))
        else:
            break
        finally:
            sys.setprofile(None)
    assert moment > 10


@pytest.mark.parametrize("k", [3, 30])
@pytest.mark.parametrize("order", "CF")
def test_rows_that_exclude_their_best_thousands(k, order):
    random = np.random.default_rng(4)
    scores = np.asarray(random.integers(0, 3000, (70, 9000)) + np.arange(9000) // 9, order=order)
    seen = scores > random.choice([0, 200, 2000, 3800, 9999, 9999], (70, 1))
    best = fed(RunningTopK(k, exclude=seen.nonzero()), scores, [(0, 4000), (4000, 9000)])
    assert_same(best.result(), expected(scores, k, seen=seen))


@pytest.mark.parametrize("form", ["csr_matrix", "csc_array", "coo_array", "lil_array", "dok_array"])
def test_a_sparse_matrix_excludes_its_nonzero_entries(extra, form):
    sparse = extra("scipy.sparse")
    entries = [1, 0, 2, -2, 7], ([0, 0, 1, 1, 1], [2, 1, 2, 2, 1])
    matrix = getattr(sparse, form)(sparse.coo_array(entries, (2, 3)))
    best = pickle.loads(pickle.dumps(RunningTopK(2, exclude=matrix)))
    with pytest.raises(pypto.ParameterError, match=re.escape("[2, 3]")):
        best.update(np.ones((3, 2)))
    best.update([[1, 2, 3], [1, 2, 3]])
    assert best.result().indices.tolist() == [[1, 0], [2, 0]]


def test_a_tables_missing_value_loses(extra):
    best, merged = RunningTopK(1), RunningTopK(1)
    best.update(extra("pandas").DataFrame([[1, np.nan, 3]]))
    merged.merge(pickle.loads(pickle.dumps(best)))
    merged.update([[np.nan]])
    assert merged.result().indices.tolist() == [[2]]


def test_ids_beyond_32_bits_and_no_k():
    best = RunningTopK(2, exclude=([0, 0, 0], [2**63 - 1, 2**62 + 1, 2**62 + 1]))
    nothing = RunningTopK(0, exclude=([], []))
    for accumulator in (best, nothing):
        accumulator.update([[1, 9, 3]], np.int64(2**62))
        accumulator.update([[2]])
    assert best.result().indices.tolist() == [[2**62 + 2, 2**62 + 3]]
    assert nothing.result().indices.shape == (1, 0)


def test_copies_and_results_share_nothing():
    best = RunningTopK(1)
    best.update([[1.0]])
    before, twin = best.result(), copy.copy(best)
    best.update([[2.0]])
    assert before.values.tolist() == twin.result().values.tolist() == [[1]]


STORED = {
    "format": 1,
    "k": 2,
    "largest": False,
    "nan": "last",
    "exclude": (bytes.fromhex("0000000000000000"), bytes.fromhex("0700000000000000")),
    "next_offset": 6,
    "rows": 1,
    "dtype": "bfloat16",
    "kind": "numpy",
    "values": bytes.fromhex("803f 807f"),
    "indices": bytes.fromhex("0500000000000000 ffffffffffffffff"),
}


def stored_pickle(state):
    """Return the opcodes that make an instance by its public name and give it a state."""
    return b"\x80\x03cpypto.host\nRunningTopK\n)\x81" + pickle.dumps(state, 3)[2:-1] + b"b."


def test_the_stored_format_is_written_and_read():
    bfloat16 = DTYPES[1]
    best = RunningTopK(2, False, nan="last", exclude=([0], [7]))
    best.update(np.array([[1]], bfloat16), 5)
    assert best.__getstate__() == STORED
    assert b"cpypto.host\nRunningTopK\n" in pickle.dumps(best, 3)

    restored = pickle.loads(stored_pickle(STORED))
    restored.update(np.array([[3, 0, np.nan]], bfloat16))
    assert_same(restored.result(), (np.array([[1, 3]], bfloat16), np.array([[5, 6]])))
    with pytest.raises(pypto.ParameterError, match="format 2"):
        pickle.loads(stored_pickle({"format": 2}))


def test_torch_tensors(torch):
    scores = torch.tensor([[1, 5, 3], [4, 4, 0]], dtype=torch.bfloat16, requires_grad=True)
    best = RunningTopK(2, exclude=(scores == 5).nonzero(as_tuple=True))
    best.update(scores)
    values, indices = pickle.loads(pickle.dumps(best)).result()
    assert (values.dtype, indices.tolist()) == (torch.bfloat16, [[2, 0], [0, 1]])
    with pytest.raises(pypto.ParameterError, match="torch"):
        best.update(np.zeros((2, 3), DTYPES[1]))


def other(k=2, scores=((0.0,), (0.0,)), offset=9, **settings):
    best = RunningTopK(k, **settings)
    best.update(scores, offset)
    return best


@pytest.mark.parametrize(
    ("step", "error", "words"),
    [
        (lambda best: best.update(np.ones((3, 4))), pypto.ParameterError, "3 rows"),
        (lambda best: best.update(np.ones((2, 4), "f4")), pypto.ParameterError, "float32"),
        (lambda best: best.update(np.ones(4)), pypto.ParameterError, "[4]"),
        (lambda best: best.update(np.ones((2, 4)), -1), pypto.ParameterError, "offset=-1"),
        (lambda best: best.update(np.ones((2, 4)), 2**63 - 2), pypto.ParameterError, "offset="),
        (lambda best: best.update(np.ones((2, 4)), 1.0), TypeError, "offset"),
        (lambda best: best.merge(other(3)), pypto.ParameterError, "k=3"),
        (lambda best: best.merge(other(largest=False)), pypto.ParameterError, "largest=False"),
        (lambda best: best.merge(other(scores=[[1.0]])), pypto.ParameterError, "1 rows"),
        (lambda best: best.merge(other(offset=7)), pypto.ParameterError, "item 7 in row 1"),
        (lambda best: best.merge(best.result()), TypeError, "RunningTopK"),
    ],
)
def test_a_refused_step_changes_nothing(step, error, words):
    best = RunningTopK(2, exclude=([1], [7]))
    best.update([[-1.0], [-2.0]])
    with pytest.raises(error, match=re.escape(words)):
        step(best)
    best.update([[-3.0], [-1.0]])
    assert best.result().indices.tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize(
    ("step", "error", "words"),
    [
        (lambda: RunningTopK(-1), pypto.ParameterError, "k=-1"),
        (lambda: RunningTopK(2).result(), pypto.ParameterError, "no block"),
        (lambda: other(2**62), pypto.ParameterError, "smaller"),
        (lambda: other(exclude=([0], [1, 2])), pypto.ParameterError, "[1] and [2]"),
        (lambda: other(exclude=([0], [-4])), pypto.ParameterError, "-4"),
        (lambda: other(exclude=([2], [0])), pypto.ParameterError, "row 2"),
        (lambda: other(exclude=([0], [0.5])), TypeError, "float64"),
        (lambda: other(exclude=np.eye(2, dtype=int)), TypeError, "pair"),
        (lambda: other(exclude=[[0, 1], [0, 2]]), pypto.ParameterError, "tuple"),
    ],
)
def test_refusals(step, error, words):
    with pytest.raises(error, match=re.escape(words)):
        step()
