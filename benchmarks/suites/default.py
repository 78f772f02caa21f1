"""Against the peers.

`pypto.topk` on the named cases. The speed-up is over each case's fastest peer, and *radix / merge*
is the time of `RADIX_SELECT` over that of the default algorithm.
"""

from __future__ import annotations

from collections.abc import Sequence
from statistics import geometric_mean

from ..cases import HEADLINE_CASES, NAMED, OVERHEAD_CASE
from ..chart import speedup_chart
from ..floor import READ
from ..harness import Harness
from ..ours import RADIX, TOPK
from ..peers import TORCH
from ..report import Report, Row, Verdict, at_least, at_most, micros, ratio
from ..rivalry import PEERS, Result, available_peers, each_is_ahead, missing_peers

MEMORY_BOUND = ("argmax", "sample-64", "retrieval", "one-row")


def run(harness: Harness) -> Report:
    contenders = (TOPK, RADIX, *available_peers(), READ)
    results = [
        Result(case, harness.race(case, contenders, seconds=0.2))
        for case in harness.each(NAMED.values())
    ]
    chart = speedup_chart(
        {f"{r.case.name} ({r.fastest_peer})": r.speedup for r in results},
        "pypto.topk against each case's fastest peer",
    )
    return Report([*map(_row, results)], verdicts(results), chart=chart, warnings=missing_peers())


def verdicts(results: Sequence[Result]) -> list[Verdict]:
    headline = [r.speedup for r in results if r.case in HEADLINE_CASES]
    mean = {f"{len(headline)} cases": geometric_mean(headline)} if headline else {}
    floors = {r.case.name: r.reads for r in results if r.case.name in MEMORY_BOUND}
    calls = {r.case.name: r.ours_over(TORCH.name) for r in results if r.case == OVERHEAD_CASE}
    radix = {r.case.name: share for r in results if (share := _radix_over_merge(r))}
    return [
        *at_least(f"Geometric mean of the 32-bit cases, {OVERHEAD_CASE.name} aside", 4, mean),
        *each_is_ahead(r for r in results if r.case != OVERHEAD_CASE),
        *at_most(f"Reads on {', '.join(MEMORY_BOUND)}", 1.5, floors),
        *at_most(f"pypto / torch on {OVERHEAD_CASE.name}", 1.5, calls),
        *at_most("Radix / merge", 1.5, radix),
    ]


def _radix_over_merge(result: Result) -> float | None:
    return 1 / result.ours_over(RADIX.name) if RADIX.name in result.times else None


def _row(result: Result) -> Row:
    case = result.case
    return {
        "Case": case.name,
        "Problem": case.description.removesuffix(f" {case.pattern}"),
        **{f"{c.name} µs": micros(result.times.get(c.name)) for c in (TOPK, *PEERS, READ)},
        "Fastest peer": result.fastest_peer,
        "Speed-up": ratio(result.speedup),
        "Reads": ratio(result.reads),
        "Radix / merge": ratio(_radix_over_merge(result)),
    }
