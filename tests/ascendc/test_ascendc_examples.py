"""The four examples in Huawei's Ascend C documentation, and TopK built from the instructions."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_same_bits
from sorting_cases import awkward, floats, generators

import pypto
from pypto import ascendc
from pypto.ascendc import MrgSort4Info, TopKInfo, TopKMode

EXAMPLES = json.loads((Path(__file__).parents[1] / "testdata/ascendc_examples.json").read_text())
SCORE, LABEL = 4, 5


@pytest.mark.parametrize("target", ["3510", "2201", "2002"])
@pytest.mark.parametrize("name", ["topk_normal", "topk_small"])
def test_topk_examples(name, target):
    pypto.platform.npuarch, case = target, EXAMPLES[name]
    info = TopKInfo(case["outter"], case["inner"], case["n"])
    src = np.full((info.outter, info.inner), -np.inf, case["dtype"])
    src[:, : info.n] = case["src"]
    options = {"mode": TopKMode.TOPK_NSMALL}
    if name == "topk_normal":
        options = {"finish": case["finish"], "src_index": np.arange(32, dtype=np.int32)}
    values, indices = ascendc.topk(src, case["k"], info, is_largest=case["is_largest"], **options)
    assert_same_bits(values, np.array(case["values"], case["dtype"]))
    assert_same_bits(indices, np.array(case["indices"], np.int32))


@pytest.mark.parametrize("target", ["2002", "1001"])
def test_mrg_sort4_example(target):
    pypto.platform.npuarch, case = target, EXAMPLES["mrg_sort4"]
    proposals = ascendc.proposal_concat(np.array(case["src"], case["dtype"]), 4, SCORE)
    info = MrgSort4Info(case["element_lengths"], valid_bit=case["valid_bit"])
    dst, consumed = ascendc.mrg_sort4(np.split(ascendc.rp_sort16(proposals, 4), 4), info)
    expected = np.zeros((64, 8), case["dtype"])
    expected[:, SCORE] = case["scores"]
    assert_same_bits(dst, expected)
    assert consumed == (16, 16, 16, 16)


def test_repeat_reduce_max_example():
    pypto.platform.npuarch, case = "2201", dict(EXAMPLES["repeat_reduce_max"])
    values, indices = case.pop("values"), case.pop("indices")
    dst = ascendc.repeat_reduce_max(np.arange(1, 257, dtype=case.pop("dtype")), **case)
    assert dst[0::2].tolist() == values
    assert dst[1::2].view(np.uint16).tolist() == indices
    assert ascendc.get_reduce_max_cnt() == (256, 255)


def merge_all(merge, items, run, k):
    """Merge sorted runs four at a time, keeping the best k of each result."""
    queues = [items[first : first + run] for first in range(0, len(items), run)]
    while len(queues) > 1:
        group, lengths = queues[:4], [*map(len, queues[:4]), 0, 0]
        info = MrgSort4Info(lengths[:4], valid_bit=2 ** len(group) - 1)
        queues[:4] = [merge(group, info).dst[:k]]
    return queues[0][:k]


def topk_by_records(row, k):
    records = ascendc.sort32(row, np.arange(len(row), dtype=np.uint32), len(row) // 32)
    best = merge_all(ascendc.mrg_sort, records, 32, k)
    return best["score"], best["index"]


def topk_by_proposals(row, k):
    repeat = len(row) // 16
    proposals = ascendc.proposal_concat(row, repeat, SCORE)
    ascendc.proposal_concat(np.arange(len(row), dtype=row.dtype), repeat, LABEL, dst=proposals)
    proposals[:k] = merge_all(ascendc.mrg_sort4, ascendc.rp_sort16(proposals, repeat), 16, k)
    return [ascendc.proposal_extract(proposals, repeat, field)[:k] for field in (SCORE, LABEL)]


@pytest.mark.parametrize(
    ("target", "composed"),
    [("3510", topk_by_records), ("2201", topk_by_records), ("2002", topk_by_proposals)],
)
@given(rng=generators, dtype=floats, n=st.integers(1, 2048))
def test_topk_composed_from_instructions(target, composed, rng, dtype, n):
    pypto.platform.npuarch = target
    inner, k = n + -n % 32, int(rng.integers(1, n + 1))
    row = awkward(rng, inner, dtype)
    values, indices = ascendc.topk(row, k, TopKInfo(1, inner, n))
    row[n:] = -np.inf
    scores, labels = composed(row, k)
    assert_same_bits(scores, values[0, :k])
    assert labels.tolist() == indices[0, :k].tolist()
