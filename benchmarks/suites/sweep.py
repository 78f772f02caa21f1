"""How the time depends on n, k and the number of rows."""

from __future__ import annotations

from dataclasses import replace

from ..cases import Case
from ..harness import Harness
from ..ours import TOPK
from ..peers import TORCH
from ..report import Report, Row, at_least, at_most, micros, ratio
from ..timing import Entry

# Powers of two, their neighbours, and sizes that no vector or block divides.
_LENGTHS = (8, 13, 32, 33, 100, 255, 1000, 1025, 4096, 10_007, 65_537, 1 << 18, 1_000_003, 1 << 24)
_LEAST_ELEMENTS = 100_000
_WEAKEST_SHOWN = 8


def _sweep_points() -> list[Case]:
    return [
        Case((-(-_LEAST_ELEMENTS // n), n), k)
        for n in _LENGTHS
        for k in sorted({1, 2, 7, 16, 17, 100, 2049, n // 50, n // 8, n // 2 + 1, n})
        if 1 <= k <= n
    ]


def run(harness: Harness) -> Report:
    """n from 8 to 2^24 and k from 1 to n, against torch."""
    rows: dict[str, Row] = {}
    speedups: dict[str, float] = {}
    for case in harness.each(_sweep_points()):
        ours, theirs = harness.race(case, (TOPK, TORCH), seconds=0.1).values()
        speedups[case.name] = theirs / ours
        rows[case.name] = {
            "Point": case.name,
            "pypto µs": micros(ours),
            "torch µs": micros(theirs),
            "Speed-up": ratio(theirs / ours),
        }
    weakest = sorted(speedups, key=speedups.__getitem__)[:_WEAKEST_SHOWN]
    verdicts = at_least("Speed-up over torch", 1, speedups)
    return Report([rows[name] for name in weakest], verdicts, list(rows.values()))


def _grown(case: Case, rows: int = 1, n: int = 1, k: int = 1) -> tuple[Case, Case]:
    return case, replace(case, shape=(case.shape[0] * rows, case.shape[1] * n), k=case.k * k)


# The smaller of each pair has 64 MB, which is already beyond most caches.
_TENFOLD = dict(
    (
        _grown(Case((62_500, 256), 8), rows=10),
        _grown(Case((128, 125_000), 2048), rows=10),
        _grown(Case((16, 1_000_000), 100), n=10),
        _grown(Case((1, 16_000_000), 1000), n=10),
        _grown(Case((1, 16_000_000), 160_000), n=10, k=10),
    )
)

# "About ten": the larger input also gets less help from the caches and the TLB.
_MOST_GROWTH = 12


def scaling(harness: Harness) -> Report:
    """Ten times the elements, out of cache."""
    rows: list[Row] = []
    growth: dict[str, float] = {}
    for case in harness.each(_TENFOLD):
        grown = _TENFOLD[case]
        small, large = harness.measure([Entry(TOPK, case), Entry(TOPK, grown)], 1).values()
        growth[grown.name] = large / small
        rows.append(
            {
                "Smaller": case.name,
                "Larger": grown.name,
                "Smaller µs": micros(small),
                "Larger µs": micros(large),
                "Growth": ratio(large / small),
            }
        )
    return Report(
        rows, at_most("Growth of the time for ten times the elements", _MOST_GROWTH, growth)
    )
