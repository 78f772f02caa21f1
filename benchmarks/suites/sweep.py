"""A random sweep.

`pypto.host.topk` on one thread, on calls of 2^18 elements whose length, k, dtype, direction, layout
and data are drawn from a seed. The speed-up is over the faster of torch and NumPy on each call.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from random import Random
from statistics import geometric_mean

from ..baseline import RELEASES, built
from ..cases import Case
from ..harness import Harness
from ..ours import HOST_ON_ONE_THREAD as OURS
from ..peers import NUMPY, TORCH_ON_ONE_THREAD
from ..report import Report, Row, Verdict, at_most, micros, ratio

_CALLS, _ELEMENTS = 300, 1 << 18
_DTYPES = ("fp32", "fp32", "int32", "fp64", "int64", "fp16", "bf16", "int8")
_PATTERNS = ("random", "few values", "close, far ends", "saturated", "mostly -inf", "ascending")
_LAYOUTS = ("Rows", "Columns", "A middle axis", "Every second element")
_PEERS = (TORCH_ON_ONE_THREAD, NUMPY)
# A call is a cliff if it takes this many times as long as the best of the others.
_CLIFF = 1.3

Times = dict[str, float]  # by contender


def draw(random: Random, number: int) -> Case:
    n = round(2 ** random.uniform(1, math.log2(_ELEMENTS)))
    k = min(n, random.choice((1, random.randint(2, 32), round(n ** random.random()), n)))
    rows = _ELEMENTS // n
    columns = min(random.randint(2, 12), rows)
    case = random.choice(
        (
            Case((rows, n), k),
            Case((n, rows), k, axis=0),
            Case((rows // columns, n, columns), k, axis=1),
            Case((rows, n), k, layout="stepped"),
        )
    )
    dtype, largest, pattern = map(random.choice, (_DTYPES, (True, False), _PATTERNS))
    case = replace(case, dtype=str(dtype), largest=bool(largest), pattern=str(pattern), inputs=1)
    return replace(case, title=f"{number:03} {case.description}")


def run(harness: Harness) -> Report:
    releases = [replace(OURS, name=commit, build=built(commit)) for commit in RELEASES]
    contenders = [OURS, *(replace(other, team="others") for other in (*releases, *_PEERS))]
    random = Random(harness.seed)
    calls = harness.each([draw(random, number) for number in range(_CALLS)])
    times = {case: harness.race(case, contenders, seconds=0.015) for case in calls}
    for case, own in times.items():
        if _slowdown(own) > _CLIFF:  # So short a race may have been disturbed.
            times[case] = harness.race(case, contenders, seconds=0.15)
    by_layout = {name: [c for c in times if _layout(c) == name] for name in _LAYOUTS}
    groups = {**by_layout, "All": list(times)}
    slowdowns = {case: _slowdown(own) for case, own in times.items()}
    return Report(
        [_summary(name, cases, times) for name, cases in groups.items() if cases],
        verdicts({case.name: slowdown for case, slowdown in slowdowns.items()}),
        all_rows=[_row(case, times[case], slowdown) for case, slowdown in slowdowns.items()],
        private_rows=[_row(c, times[c], slow) for c, slow in slowdowns.items() if slow > _CLIFF],
        summary=f"The seed was {harness.seed}.",
    )


def verdicts(slowdowns: dict[str, float]) -> list[Verdict]:
    cliffs = sum(slowdown > _CLIFF for slowdown in slowdowns.values())
    share = {f"{cliffs} of {len(slowdowns)}": 100 * cliffs / len(slowdowns)}
    return [
        *at_most(f"Percent of calls over {_CLIFF} times the best of the others", 1, share),
        *at_most("Each time over the best of the others", 2, slowdowns),
    ]


def _slowdown(times: Times) -> float:
    return times[OURS.name] / min(time for name, time in times.items() if name != OURS.name)


def _layout(case: Case) -> str:
    return _LAYOUTS[3 if case.layout == "stepped" else case.axis + 1]


def _speedup(times: Times) -> float:
    return min(times[peer.name] for peer in _PEERS if peer.name in times) / times[OURS.name]


def _summary(name: str, cases: Sequence[Case], times: dict[Case, Times]) -> Row:
    speedups = {case: _speedup(times[case]) for case in cases}
    worst = min(speedups, key=speedups.__getitem__)
    return {
        "Layout": name,
        "Calls": str(len(cases)),
        "Geometric mean of the speed-ups": ratio(geometric_mean(speedups.values())),
        "Losses": str(sum(speedup < 1 for speedup in speedups.values())),
        "Least": ratio(speedups[worst]),
        "Where": worst.description,
    }


def _row(case: Case, times: Times, slowdown: float) -> Row:
    names = (OURS.name, *RELEASES, *(peer.name for peer in _PEERS))
    cells = {f"{name.split(',')[0]} µs": micros(times.get(name)) for name in names}
    return {"Case": case.name, **cells, "Over the best": ratio(slowdown)}
