"""The headline comparison."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from ..cases import NAMED, Case
from ..chart import speedup_chart
from ..floor import READ
from ..harness import Harness
from ..ours import RADIX, TOPK
from ..peers import FAISS, NUMPY, ONNX_RUNTIME, TORCH
from ..report import Report, Row, Verdict, at_least, at_most, micros, ratio

PEERS = (TORCH, NUMPY, ONNX_RUNTIME, FAISS)
MEMORY_BOUND = ("argmax", "sample-64", "retrieval", "one-row")
# It measures the cost of a call and hardly any selection, so it has a target of its own.
OVERHEAD_CASE = "tiny"


@dataclass(frozen=True)
class Result:
    case: Case
    times: dict[str, float]  # by contender

    @property
    def fastest_peer(self) -> str:
        return min((p.name for p in PEERS if p.name in self.times), key=self.times.__getitem__)

    @property
    def speedup(self) -> float:
        return self.times[self.fastest_peer] / self.times[TOPK.name]

    @property
    def radix_ratio(self) -> float | None:
        return self.times[RADIX.name] / self.times[TOPK.name] if RADIX.name in self.times else None

    def ours_over(self, other: str) -> float:
        return self.times[TOPK.name] / self.times[other]


def run(harness: Harness) -> Report:
    """The named cases against torch, NumPy, ONNX Runtime, faiss and the read floor."""
    results = [
        Result(case, harness.race(case, (TOPK, RADIX, *PEERS, READ), seconds=0.5))
        for case in harness.each(NAMED.values())
    ]
    chart = speedup_chart(
        {f"{r.case.name} ({r.fastest_peer})": r.speedup for r in results},
        "pypto.topk against each case's fastest peer",
    )
    return Report([_row(result) for result in results], verdicts(results), chart=chart)


def verdicts(results: Sequence[Result]) -> list[Verdict]:
    by_name = {result.case.name: result for result in results}
    speedups = {name: r.speedup for name, r in by_name.items() if name != OVERHEAD_CASE}
    mean = {f"{len(speedups)} cases": geometric_mean(speedups.values())} if speedups else {}
    floors = {name: r.ours_over(READ.name) for name, r in by_name.items() if name in MEMORY_BOUND}
    calls = {name: r.ours_over(TORCH.name) for name, r in by_name.items() if name == OVERHEAD_CASE}
    radix = {name: r.radix_ratio for name, r in by_name.items() if r.radix_ratio is not None}
    return [
        *at_least(f"Geometric mean of the speed-ups but {OVERHEAD_CASE}", 5, mean),
        *at_least(f"Each speed-up but {OVERHEAD_CASE}", 1.2, speedups),
        *at_most(f"pypto / read on {', '.join(MEMORY_BOUND)}", 1.5, floors),
        *at_most(f"pypto / torch on {OVERHEAD_CASE}", 1.5, calls),
        *at_most("RADIX_SELECT / MERGE_SORT on FP32", 1.5, radix),
    ]


def _row(result: Result) -> Row:
    case = result.case
    return {
        "Case": case.name,
        "Problem": case.description.removesuffix(f" {case.pattern}"),
        **{f"{c.name} µs": micros(result.times.get(c.name)) for c in (TOPK, *PEERS, READ)},
        "Fastest peer": result.fastest_peer,
        "Speed-up": ratio(result.speedup),
        "pypto / read": ratio(result.ours_over(READ.name)),
        "Radix / merge": ratio(result.radix_ratio),
    }
