"""The parts of the benchmark that could report a falsehood without failing."""

import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from benchmarks import check, data
from benchmarks.__main__ import PAGE
from benchmarks.cases import NAMED, Case
from benchmarks.harness import Harness, PeerTimes
from benchmarks.ours import TOPK
from benchmarks.peers import NUMPY
from benchmarks.publish import publish, split_page
from benchmarks.report import at_least, at_most
from benchmarks.suites import SUITES
from benchmarks.suites.default import Result, verdicts

ROW = np.array([[0.0, 7.0, np.nan, 7.0, -0.0, np.inf, -1.0]], np.float32)
CASE = Case(ROW.shape, 5)
BEST = [2, 5, 1, 3, 0]


def answer(indices):
    return ROW[:, indices], np.array([indices])


@pytest.mark.parametrize("largest", [True, False])
@pytest.mark.parametrize("dtype", ["fp32", "bf16", "int8", "int64"])
def test_the_reference_equals_a_plain_stable_sort(dtype, largest):
    case = Case((3, 300), 40, dtype)
    for pattern in data.patterns_for(case):
        x = data.inputs(replace(case, pattern=pattern))[0]
        for row, got in zip(x, check.stable_order(x, case.k, largest), strict=True):
            values = data.comparable(row).tolist()
            keys = [(0, 0) if v != v else (1, -v if largest else v) for v in values]
            assert got.tolist() == sorted(range(case.n), key=keys.__getitem__)[: case.k]


@pytest.mark.parametrize(
    "wrong",
    [[2, 5, 3, 1, 0], [2, 5, 1, 3, 4], [5, 2, 1, 3, 0], [2, 5, 1, 1, 0], [2, 5, 1, 3, 6], BEST[:4]],
)
def test_wrong_indices_are_rejected(wrong):
    check.exact(CASE, ROW, answer(BEST))
    with pytest.raises(check.WrongAnswer, match="indices are not"):
        check.exact(CASE, ROW, answer(wrong))


def test_a_value_with_other_bits_is_rejected():
    values, indices = answer(BEST)
    values[0, -1] = -0.0
    with pytest.raises(check.WrongAnswer, match="values are not"):
        check.exact(CASE, ROW, (values, indices))


def test_a_peer_may_break_ties_its_own_way_but_not_leave_its_result_unsorted():
    x, case = np.array([[1, 5, 5, 3]]), Case((1, 4), 3)
    check.best_values(case, x, (None, [[2, 1, 3]]))
    with pytest.raises(check.WrongAnswer):
        check.best_values(case, x, (None, [[3, 1, 2]]))


def test_the_harness_times_no_wrong_answer(tmp_path):
    # NumPy reverses an ascending sort, so its ties are not in our order.
    careless, tied = replace(NUMPY, check=check.exact), Case((2, 64), 8, pattern="constant")
    with closing(Harness([], PeerTimes(tmp_path / "peers.json", reuse=False))) as harness:
        with pytest.raises(check.WrongAnswer):
            harness.race(tied, [careless], seconds=0)
        assert harness.records == []


def test_only_peers_times_are_reused_and_only_on_request(tmp_path):
    def reused(reuse):
        with closing(Harness([], PeerTimes(tmp_path / "peers.json", reuse))) as harness:
            harness.race(NAMED["tiny"], [TOPK, NUMPY], seconds=0)
        return [record.reused for record in harness.records]

    assert [reused(True), reused(True), reused(False)] == [[0, 0], [0, 1], [0, 0]]


def test_the_mean_is_geometric_over_the_fastest_peers_and_leaves_out_tiny():
    results = [
        Result(NAMED["tiny"], {"pypto": 1, "torch": 1000, "read": 1}),
        Result(NAMED["moe"], {"pypto": 1, "torch": 90, "faiss": 32, "read": 0.1}),
        Result(NAMED["eighth"], {"pypto": 4, "torch": 2, "NumPy": 50, "read": 0.1}),
    ]
    mean, each, *_ = verdicts(results)
    assert (mean.measured, mean.met) == ("4.00 (2 cases)", False)
    assert (each.measured, each.met) == ("1 of 2 pass; worst 0.50 (eighth)", False)


def test_one_miss_fails_a_target_and_no_figures_pass_none():
    figures = {"a": 1.0, "b": 3.0}
    assert [at_most("t", bound, figures)[0].met for bound in (2, 3)] == [False, True]
    assert [at_least("t", bound, figures)[0].met for bound in (2, 1)] == [False, True]
    assert "3.00 (b)" in at_most("t", 2, figures)[0].measured
    assert at_least("t", 1, {}) == []


def test_publishing_replaces_only_its_own_part(tmp_path):
    page = tmp_path / "page.md"
    rest = "<!-- end a -->\nprose\n<!-- begin b -->\nkept\n<!-- end b -->\n"
    page.write_text(f"title\n<!-- begin a -->\nstale\n{rest}")
    publish(page, "a", "first", "<svg/>")
    assert "(page-a.svg)" in page.read_text()
    assert (tmp_path / "page-a.svg").read_text() == "<svg/>"
    publish(page, "a", "second", "")
    assert page.read_text() == f"title\n<!-- begin a -->\n\nsecond\n\n{rest}"
    with pytest.raises(ValueError, match="begin c"):
        publish(page, "c", "lost", "")


@pytest.mark.parametrize("suite", SUITES)
def test_the_page_has_a_place_for_each_suite(suite):
    split_page(PAGE, suite)


@pytest.mark.parametrize("flag", ["--reuse-peers", "--case=tiny"])
def test_a_partial_or_reused_run_is_not_published(flag):
    command = [sys.executable, "-m", "benchmarks", "--publish", flag]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 2
    assert "whole, fresh runs" in done.stderr
