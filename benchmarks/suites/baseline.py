"""Against an earlier revision.

The speed-up of `pypto.topk` over the revision that `--baseline` names, on the named cases. Each
column is headed by the instruction set that this build uses.
"""

from __future__ import annotations

from collections.abc import Mapping
from statistics import geometric_mean

from ..baseline import FIRST_RELEASE
from ..cases import HEADLINE_CASES, NAMED, Case
from ..harness import Harness
from ..ours import TOPK
from ..report import Report, Verdict, at_least, at_most, ratio

Speedups = Mapping[Case, Mapping[str, float]]  # by instruction set


def run(harness: Harness) -> Report:
    assert harness.baseline, "The command line asks for one."
    speedups = {
        case: harness.race_baseline(case, TOPK, seconds=0.35)[1]
        for case in harness.each(NAMED.values())
    }
    rows = [
        {"Case": case.name, **{f"Speed-up, {isa}": ratio(gain) for isa, gain in gains.items()}}
        for case, gains in speedups.items()
    ]
    return Report(rows, verdicts(harness.baseline.commit, speedups))


def verdicts(commit: str, speedups: Speedups) -> list[Verdict]:
    slowdowns = {
        f"{case.name}, {isa}": 1 / gain
        for case, gains in speedups.items()
        for isa, gain in gains.items()
    }
    found = at_most(f"Each time over {commit}'s", 1.05, slowdowns)
    headline = [gains for case, gains in speedups.items() if case in HEADLINE_CASES]
    if headline and commit.startswith(FIRST_RELEASE):
        for isa in headline[0]:
            mean = {isa: geometric_mean(gains[isa] for gains in headline)}
            found += at_least(f"Geometric mean of the {len(headline)} headline cases", 1.55, mean)
    return found
