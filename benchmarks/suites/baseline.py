"""Against an earlier revision.

The speed-up over the revision that `--baseline` names, on the named cases, short rows, other axes
and unusual inputs. Each column is headed by the instruction set that this build uses.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from statistics import geometric_mean

from ..cases import HEADLINE_CASES, NAMED, Case
from ..floor import READ
from ..harness import Harness
from ..ours import HOST_ON_ONE_THREAD, TOPK
from ..report import Report, Verdict, at_least, at_most, ratio
from . import axes, cliffs, short

Speedups = Mapping[Case, Mapping[str, float]]  # by instruction set

_CONTENDERS = {
    **dict.fromkeys((*NAMED.values(), *short.CASES), TOPK),
    **dict.fromkeys((*axes.CASES, *cliffs.ONCE_SLOW), HOST_ON_ONE_THREAD),
}
# Only a case that takes more reads than this has much to gain.
_ROOMY = 3


def run(harness: Harness) -> Report:
    speedups, roomy = {}, []
    for case in harness.each(_CONTENDERS):
        seconds = 0.2 if case.title else 0.06
        ours, speedups[case] = harness.race_baseline(case, _CONTENDERS[case], seconds)
        if case in HEADLINE_CASES and ours > _ROOMY * harness.race(case, [READ], 0.1)[READ.name]:
            roomy.append(case)
    rows = [
        {"Case": case.name, **{f"Speed-up, {isa}": ratio(gain) for isa, gain in gains.items()}}
        for case, gains in speedups.items()
    ]
    return Report([], verdicts(harness.baseline().commit, speedups, roomy), private_rows=rows)


def verdicts(commit: str, speedups: Speedups, roomy: Collection[Case]) -> list[Verdict]:
    slowdowns = {
        f"{case.name}, {isa}": 1 / gain
        for case, gains in speedups.items()
        for isa, gain in gains.items()
    }
    found = at_most(f"Each time over {commit}'s", 1.05, slowdowns)
    target = f"Geometric mean of the {len(roomy)} headline cases over {_ROOMY} reads"
    for isa in next(iter(speedups.values())) if roomy else ():
        found += at_least(target, 1.3, {isa: geometric_mean(speedups[case][isa] for case in roomy)})
    return found
