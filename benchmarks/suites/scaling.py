"""Ten times the elements.

How the time grows with the rows, n and k, out of cache.
"""

from __future__ import annotations

from dataclasses import replace

from ..cases import Case
from ..harness import Harness
from ..ours import TOPK
from ..report import Report, Row, at_most, micros, ratio
from ..timing import Entry


def _grown(case: Case, rows: int = 1, n: int = 1, k: int = 1) -> tuple[Case, Case]:
    return case, replace(case, shape=(case.shape[0] * rows, case.shape[1] * n), k=case.k * k)


# The smaller of each pair has 64 MB, which is already beyond most caches.
_TENFOLD = dict(
    (
        _grown(Case((62_500, 256), 8), rows=10),
        _grown(Case((16, 1_000_000), 100), n=10),
        _grown(Case((1, 16_000_000), 160_000), n=10, k=10),
    )
)

# "About ten": the larger input also gets less help from the caches and the TLB.
_MOST_GROWTH = 12


def run(harness: Harness) -> Report:
    rows: list[Row] = []
    growth: dict[str, float] = {}
    for case in harness.each(_TENFOLD):
        grown = _TENFOLD[case]
        small, large = harness.measure([Entry(TOPK, case), Entry(TOPK, grown)], 0.2).values()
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
