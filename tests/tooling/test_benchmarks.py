"""The parts of the benchmark that could report a falsehood without failing."""

import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import permutations
from pathlib import Path
from random import Random

import numpy as np
import pytest

import pypto
from benchmarks import check, data, highway, machine, suites
from benchmarks.baseline import Baseline, Pairing, pair_with
from benchmarks.cases import NAMED, Case
from benchmarks.harness import Harness, PeerTimes
from benchmarks.ours import HOST, TOPK
from benchmarks.peers import NUMPY
from benchmarks.process import OWN_BUILD, Build, Process
from benchmarks.publish import publish
from benchmarks.report import Report, at_least, at_most
from benchmarks.rivalry import Result
from benchmarks.suites import baseline, default, sweep

ROW = np.array([[0.0, 7.0, np.nan, 7.0, -0.0, np.inf, -1.0]], np.float32)
CASE = Case(ROW.shape, 5)
BEST = [2, 5, 1, 3, 0]


def answer(indices):
    return ROW[:, indices], np.array([indices])


def plainly_sorted(row, k, largest):
    values = data.comparable(row).tolist()
    keys = [(0, 0) if v != v else (1, -v if largest else v) for v in values]
    return sorted(range(len(row)), key=keys.__getitem__)[:k]


def passes(checker, *arguments):
    try:
        checker(*arguments)
    except check.WrongAnswer:
        return False
    return True


@pytest.mark.parametrize("largest", [True, False])
@pytest.mark.parametrize("dtype", ["fp32", "bf16", "int8", "int64"])
def test_a_plain_stable_sort_passes_unless_any_row_skips_an_element(dtype, largest):
    case = Case((3, 300), 40, dtype, largest)
    for pattern in data.patterns_for(case):
        x = data.inputs(replace(case, pattern=pattern))[0]
        best = np.array([plainly_sorted(row, case.k + 1, largest) for row in x])
        check.exact_indices(case, x, best[:, :-1])
        best[-1, -2] = best[-1, -1]
        assert not passes(check.exact_indices, case, x, best[:, :-1])


@pytest.mark.parametrize("in_rank_order", [True, False])
@pytest.mark.parametrize("largest", [True, False])
def test_of_all_answers_only_the_right_one_passes(largest, in_rank_order):
    x = np.float32([[0, np.nan, 7, np.nan, -0.0, 7]])
    for k in (1, 3, 4):
        case, best = (
            Case(x.shape, k, "fp32", largest, sorted=in_rank_order),
            plainly_sorted(x[0], k, largest),
        )
        passing = [
            p for p in permutations(range(6), k) if passes(check.exact_indices, case, x, [p])
        ]
        assert passing == [tuple(best if in_rank_order else sorted(best))]


@pytest.mark.parametrize(
    ("change", "is_so"),
    [
        ({"layout": "transposed"}, lambda x: x.T.flags.c_contiguous),
        ({"layout": "reversed"}, lambda x: x.strides[0] < 0),
        ({"layout": "sliced"}, lambda x: x.strides[0] > x.shape[1] * x.strides[1]),
        ({"layout": "stepped"}, lambda x: x.strides[-1] == 2 * x.itemsize),
        ({"pattern": "ascending"}, lambda x: (np.diff(x, axis=1) >= 0).all()),
        ({"layout": "big-endian"}, lambda x: x.dtype.byteorder == ">"),
    ],
)
def test_a_layout_is_what_it_says_and_can_be_checked(change, is_so):
    case = Case((5, 9, 4), 3, axis=1, **change)
    x = data.inputs(case)[0]
    assert x.shape == case.shape
    assert is_so(x)
    check.exact(case, x, pypto.host.topk(x, 3, 1))


def test_an_answer_that_ignores_the_lengths_is_rejected():
    case = Case((9, 5, 4), 3, axis=0, ragged=True)
    x, (way,) = data.inputs(case)[0], HOST.ways(case).values()
    check.exact(case, x, way(x)())
    assert not passes(check.exact, case, x, pypto.host.topk(x, 3, 0))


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


def test_a_peer_may_break_ties_its_own_way_but_nothing_else():
    x, case = np.array([[9, 8, 7, 6], [1, 5, 5, 3]]), Case((2, 4), 3)
    second_rows = [[2, 1, 3], [3, 1, 2], [1, 1, 3], [1, 3, 0]]
    verdicts = [passes(check.best_values, case, x, (None, [[0, 1, 2], row])) for row in second_rows]
    assert verdicts == [True, False, False, False]


@pytest.mark.skipif(not highway.version(), reason="`make bench` fetches Highway")
@pytest.mark.parametrize("largest", [True, False])
@pytest.mark.parametrize("dtype", ["fp32", "int32", "uint32"])
def test_highway_finds_the_top_k(dtype, largest):
    assert highway.prepare()
    for n, k in [(100, 7), (1000, 1), (1000, 37), (1000, 900)]:
        case = Case((5, n), k, dtype, largest)
        x, (way,) = data.inputs(case)[0], highway.HIGHWAY.ways(case).values()
        check.exact(case, x, way(x)())


def test_without_micromamba_highway_is_said_to_be_missing(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(highway, "PREFIX", tmp_path / "highway")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert not highway.prepare.__wrapped__()
    assert "Highway is missing" in capsys.readouterr().err


def test_a_process_uses_the_instruction_set_of_its_build():
    with closing(Process(Build(isa="portable"))) as process:
        assert process.run(machine.instruction_set) == "portable"


def test_a_baseline_is_imported_from_its_own_folder_and_checked_too(tmp_path):
    (tmp_path / "pypto.py").write_text(
        "import enum\n"
        "TopKAlgo = enum.Enum('TopKAlgo', 'MERGE_SORT')\n"
        "from_numpy = lambda x: x\n"
        "topk = lambda x, k, *_: (x[:, :k], [range(k)])\n"
    )
    other = Baseline("1234567", [Pairing("any", OWN_BUILD, Build(str(tmp_path)))])
    harness = Harness([], PeerTimes(tmp_path / "peers.json", reuse=False), lambda: other)
    with closing(harness), pytest.raises(check.WrongAnswer):
        harness.race_baseline(NAMED["tiny"], TOPK, seconds=0)


@pytest.mark.parametrize(
    ("our_best", "their_best", "held_back"),
    [("avx2", "avx2", None), ("avx512", "avx2", ""), ("avx512", "avx512", "avx2")],
)
def test_avx2_is_raced_too_where_it_is_not_the_best(our_best, their_best, held_back, monkeypatch):
    def isa_of(build):
        return build.isa or (their_best if build.folder else our_best)

    monkeypatch.setattr("benchmarks.baseline._isa_of", isa_of)
    expected = [(our_best, OWN_BUILD, Build("old"))]
    if held_back is not None:
        expected.append(("avx2", Build(isa="avx2"), Build("old", held_back)))
    assert pair_with(Build("old")) == expected


def test_any_calls_can_race(tmp_path):
    setups = {"one call": partial(partial, sum, [1]), "several": partial(list, [int, float])}
    with closing(Harness([], PeerTimes(tmp_path / "peers.json", reuse=False))) as harness:
        times = harness.race_calls("sums", setups, seconds=0)
    assert {record.contender: record.seconds for record in harness.records} == times
    assert list(times) == list(setups)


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


def test_the_mean_is_geometric_over_the_fastest_peers_of_the_32_bit_cases_but_tiny():
    results = [
        Result(NAMED["tiny"], {"pypto": 1, "torch": 1000, "read": 0.1}),
        Result(NAMED["bf16"], {"pypto": 1, "torch": 1000, "read": 0.1}),
        Result(NAMED["moe"], {"pypto": 1, "torch": 90, "Highway": 16, "read": 0.1}),
        Result(NAMED["eighth"], {"pypto": 4, "torch": 2, "NumPy": 50, "read": 0.1}),
        Result(NAMED["argmax"], {"pypto": 1, "NumPy": 1, "read": 0.9}),
    ]
    assert default.headline(results).endswith("3 32-bit cases, `tiny` aside, is **2.00**.")
    each, *_ = default.verdicts(results)
    # argmax is at the read floor, which excuses it.
    assert (each.measured, each.met) == ("2 of 3 pass; worst 0.50 (eighth)", False)


def test_each_instruction_set_is_judged_against_the_baseline():
    speedups = {
        NAMED["tiny"]: {"avx512": 0.8, "avx2": 1},
        NAMED["moe"]: {"avx512": 4, "avx2": 1.5},
        NAMED["eighth"]: {"avx512": 1, "avx2": 0.98},
    }
    roomy = [NAMED["moe"], NAMED["eighth"]]
    assert [verdict[1:] for verdict in baseline.verdicts("1234567", speedups, roomy)] == [
        ("5 of 6 pass; worst 1.25 (tiny, avx512)", False),
        ("2.00 (avx512)", True),
        ("1.21 (avx2)", False),
    ]
    assert len(baseline.verdicts("1234567", speedups, [])) == 1


def test_the_sweep_draws_calls_that_we_and_numpy_answer_rightly():
    random = Random(1)
    for number in range(16):
        case = sweep.draw(random, number)
        (x,) = data.inputs(case)
        for contender in (HOST, NUMPY):
            for way in contender.ways(case).values():
                contender.check(case, x, way(x)())


def test_the_sweep_allows_one_cliff_in_a_hundred_and_none_that_is_steep():
    level = dict.fromkeys(map(str, range(99)), 1.3)
    found = [sweep.verdicts(level | more) for more in ({"a": 2}, {"a": 2.1}, {"a": 1.4, "b": 1.4})]
    assert [[v.met for v in own] for own in found] == [[1, 1], [1, 0], [0, 1]]


def test_targets_and_earlier_revisions_are_not_among_the_measurements():
    report = Report([{"Case": "a"}], at_most("goal", 1, {"a": 2}), private_rows=[{"Old": "b"}])
    assert [word in report.measurements() for word in ("Case", "goal", "Old")] == [1, 0, 0]
    assert [word in report.judgement() for word in ("Case", "goal", "Old")] == [0, 1, 1]


def test_one_miss_fails_a_target_and_no_figures_pass_none():
    figures = {"a": 1.0, "b": 3.0}
    assert [at_most("t", bound, figures)[0].met for bound in (2, 3)] == [False, True]
    assert [at_least("t", bound, figures)[0].met for bound in (2, 1)] == [False, True]
    assert "3.00 (b)" in at_most("t", 2, figures)[0].measured
    assert at_least("t", 1, {}) == []


def test_publishing_adds_or_replaces_only_its_own_section(tmp_path):
    page = tmp_path / "page.md"
    a, b, gone = (suites.Suite(name, name.upper(), "", None) for name in ("a", "b", "gone"))
    publish(page, ["gone"], gone, "dropped", "")
    publish(page, "ab", b, "kept", "")
    publish(page, "ab", a, "stale", "<svg/>")
    assert "(page-a.svg)" in page.read_text()
    assert (tmp_path / "page-a.svg").read_text() == "<svg/>"
    publish(page, "ab", a, "fresh", "")
    sections = "<!-- suite a -->\n\n## A\n\nfresh\n\n<!-- suite b -->\n\n## B\n\nkept\n"
    assert page.read_text().split("\n\n", 2)[2] == sections
    publish(page, "ab", b, "", "")
    assert "suite b" not in page.read_text()


def test_a_new_module_is_a_suite(monkeypatch, tmp_path):
    (tmp_path / "added.py").write_text('"""A title.\n\nMore\nwords.\n"""\nrun = print\n')
    monkeypatch.setattr(suites, "__path__", [*suites.__path__, str(tmp_path)])
    found = suites.find_suites()
    assert found["added"] == ("added", "A title", "More words.", print)
    assert next(iter(found)) == "default"


@pytest.mark.parametrize("flag", ["--reuse-peers", "--case=tiny"])
def test_a_partial_or_reused_run_is_not_published(flag):
    command = [sys.executable, "-m", "benchmarks", "--publish", flag]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 2
    assert "whole, fresh runs" in done.stderr
