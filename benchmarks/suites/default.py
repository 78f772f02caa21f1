"""Against the peers.

`pypto.topk` on the named cases. The speed-up is over each case's fastest peer.
"""

from __future__ import annotations

from collections.abc import Sequence
from statistics import geometric_mean

from ..cases import HEADLINE_CASES, NAMED, OVERHEAD_CASE
from ..chart import speedup_chart
from ..floor import READ
from ..harness import Harness
from ..ours import TOPK
from ..peers import TORCH
from ..report import Report, Row, Verdict, at_most, micros, ratio
from ..rivalry import PEERS, Result, available_peers, each_is_ahead, missing_peers

MEMORY_BOUND = ("argmax", "sample-64", "retrieval", "one-row")


def run(harness: Harness) -> Report:
    contenders = (TOPK, *available_peers(), READ)
    results = [
        Result(case, harness.race(case, contenders, seconds=0.2))
        for case in harness.each(NAMED.values())
    ]
    chart = speedup_chart(
        {f"{r.case.name} ({r.fastest_peer})": r.speedup for r in results},
        "pypto.topk against each case's fastest peer",
    )
    rows, warnings = [*map(_row, results)], missing_peers()
    return Report(
        rows, verdicts(results), chart=chart, warnings=warnings, summary=headline(results)
    )


def headline(results: Sequence[Result]) -> str:
    if not (speedups := [r.speedup for r in results if r.case in HEADLINE_CASES]):
        return ""
    return (
        f"The geometric mean of the speed-ups on the {len(speedups)} 32-bit cases, "
        f"`{OVERHEAD_CASE.name}` aside, is **{ratio(geometric_mean(speedups))}**."
    )


def verdicts(results: Sequence[Result]) -> list[Verdict]:
    floors = {r.case.name: r.reads for r in results if r.case.name in MEMORY_BOUND}
    calls = {r.case.name: r.ours_over(TORCH.name) for r in results if r.case == OVERHEAD_CASE}
    return [
        *each_is_ahead(r for r in results if r.case != OVERHEAD_CASE),
        *at_most(f"Reads on {', '.join(MEMORY_BOUND)}", 1.5, floors),
        *at_most(f"pypto / torch on {OVERHEAD_CASE.name}", 1.5, calls),
    ]


def _row(result: Result) -> Row:
    case = result.case
    return {
        "Case": case.name,
        "Problem": case.description.removesuffix(f" {case.pattern}"),
        **{f"{c.name} µs": micros(result.times.get(c.name)) for c in (TOPK, *PEERS, READ)},
        "Fastest peer": result.fastest_peer,
        "Speed-up": ratio(result.speedup),
        "Reads": ratio(result.reads),
    }
