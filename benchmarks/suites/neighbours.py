"""Neighbours of the cases.

Shorter and longer rows, smaller and larger k, other data and the other direction than the headline
cases have, then sizes between those cases. A call has a few million elements at most.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import cycle

from ..cases import HEADLINE_CASES, Case
from ..floor import READ
from ..harness import Harness
from ..ours import TOPK
from ..report import Report, Row, micros, ratio
from ..rivalry import Result, available_peers, each_is_ahead, missing_peers

# The peers take seconds on the cases' full sizes.
_ELEMENTS, _LONGEST_ROW = 1 << 20, 1 << 22
_PATTERNS = ("mostly -inf", "mostly zero", "periodic")
_BETWEEN = (
    *((8, 7), (13, 13), (33, 17), (100, 1), (100, 51), (255, 37), (1025, 100), (1025, 513)),
    *((10_007, 37), (10_007, 5004), (65_537, 300), (65_537, 8192), (1_000_003, 20_000)),
)


def _around(case: Case, pattern: str) -> list[Case]:
    n, k = min(case.n, _LONGEST_ROW), case.k
    elements = min(case.elements, max(_ELEMENTS, 4 * n), _LONGEST_ROW)
    shorter = n * 7 // 10 | 1
    return [
        replace(case, k=min(k, shorter)).rows_of(shorter, elements),
        replace(case, pattern=pattern).rows_of(n * 14 // 10 | 1, elements),
        replace(case, k=max(k // 2, 2) + 1, largest=not case.largest).rows_of(n, elements),
        replace(case, k=min(2 * k + 3, n)).rows_of(n, elements),
    ]


def _points() -> list[Case]:
    centres = [case for case in HEADLINE_CASES if case.pattern == "random"]
    points = [point for near in map(_around, centres, cycle(_PATTERNS)) for point in near]
    return points + [Case((_ELEMENTS // n, n), k) for n, k in _BETWEEN]


def run(harness: Harness) -> Report:
    peers = [replace(peer, team="peers") for peer in available_peers()]
    results = [
        Result(case, harness.race(case, (TOPK, *peers, READ), seconds=0.05))
        for case in harness.each(_points())
    ]
    return Report([*map(_row, results)], each_is_ahead(results), warnings=missing_peers())


def _row(result: Result) -> Row:
    return {
        "Case": result.case.name,
        "pypto µs": micros(result.times[TOPK.name]),
        "Fastest peer": result.fastest_peer,
        "Speed-up": ratio(result.speedup),
        "Reads": ratio(result.reads),
    }
