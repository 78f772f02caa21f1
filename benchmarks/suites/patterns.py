"""Awkward data.

Sorted, tied, masked, periodic and NaN-laden data against random data of the same shape, over short
and long rows, small and large k, both directions and several dtypes.
"""

from __future__ import annotations

from dataclasses import replace

from ..cases import Case
from ..data import patterns_for
from ..harness import Harness
from ..ours import TOPK
from ..report import Report, Row, at_most, micros, ratio
from ..timing import Entry

# Small enough for a last-level cache: a wait for memory would hide a cliff.
_SHAPES = (
    Case((32_768, 32), 4),
    Case((4096, 256), 8),
    Case((1024, 1000), 40),
    Case((256, 4096), 1),
    Case((256, 4096), 512),
    Case((128, 4257), 4006),
    Case((8, 151_936), 50),
    Case((8, 131_072), 2048),
    Case((1, 1 << 21), 1000),
    Case((1, 1 << 20), 100_000),
    Case((8, 151_936), 50, "bf16"),
    Case((4096, 256), 8, "fp16"),
    Case((8, 151_936), 50, "int8"),
    Case((32, 32_768), 100, "int64"),
)
_CASES = [replace(case, largest=largest) for case in _SHAPES for largest in (True, False)]


def run(harness: Harness) -> Report:
    slowdowns: dict[Case, float] = {}
    all_rows: list[Row] = []
    for random in harness.each(_CASES):
        entries = [Entry(TOPK, replace(random, pattern=name)) for name in patterns_for(random)]
        times = {entry.case: time for entry, time in harness.measure(entries, 0.03).items()}
        usual = times.pop(random)
        for case, time in times.items():
            slowdowns[case] = time / usual
            all_rows.append(
                {"Case": case.name, "µs": micros(time), "Time / random": ratio(time / usual)}
            )
    patterns = dict.fromkeys(case.pattern for case in slowdowns)
    by_name = {case.name: slowdown for case, slowdown in slowdowns.items()}
    rows = [_worst_of(pattern, slowdowns) for pattern in patterns]
    return Report(rows, at_most("Time / random data's time", 2, by_name), all_rows)


def _worst_of(pattern: str, slowdowns: dict[Case, float]) -> Row:
    worst = max((case for case in slowdowns if case.pattern == pattern), key=slowdowns.__getitem__)
    return {
        "Data": pattern,
        "Worst time / random": ratio(slowdowns[worst]),
        "Where": replace(worst, pattern="random").name,
    }
