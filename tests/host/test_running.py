import copy
import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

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


def test_ids_beyond_32_bits_and_no_k():
    best, nothing = RunningTopK(2, exclude=([0], [2**62 + 1])), RunningTopK(0, exclude=([], []))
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
    ],
)
def test_refusals(step, error, words):
    with pytest.raises(error, match=re.escape(words)):
        step()
