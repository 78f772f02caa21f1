"""Threads.

One thread against all, on batches and on single long rows.
"""

from __future__ import annotations

import time

from ..cases import NAMED, Case, named
from ..floor import READ
from ..harness import Harness
from ..ours import ONE_THREAD, TOPK
from ..report import Report, Row, at_least, at_most, micros, ratio

_THREADED = (
    *named("small-rows", "moe", "classes", "sample-64", "indexer", "eighth", "near-sort", "int64"),
    NAMED["one-row"],
    Case((1, 1 << 22), 10),
    Case((1, 1 << 22), 20_000),
    Case((1, 1 << 22), 1 << 19),
    Case((1, 1 << 22), 1 << 22),
    Case((3, 1 << 20), 50_000),
)
# This close to the read floor, memory sets the pace and more threads need not help.
_NEAR_FLOOR = 1.5


def run(harness: Harness) -> Report:
    rows: list[Row] = []
    gains: dict[str, float] = {}
    for case in harness.each(_THREADED):
        one, every, read = harness.race(case, (ONE_THREAD, TOPK, READ), seconds=0.12).values()
        if every > _NEAR_FLOOR * read:
            gains[case.name] = one / every
        rows.append(
            {
                "Case": case.name,
                "One thread µs": micros(one),
                "Gain": ratio(one / every),
                "Reads on all threads": ratio(every / read),
            }
        )
    idle = harness.process_of(TOPK).run(_idle_cpu_percent)
    verdicts = at_least(f"Gain, unless within {_NEAR_FLOOR} reads", 1.6, gains)
    verdicts += at_most("Idle use of a core, in percent", 1, {"after the last case": idle})
    summary = f"In the second after the last case, the process used {idle:.2f}% of a core."
    return Report(rows, verdicts, summary=summary)


def _idle_cpu_percent() -> float:
    start, seconds = time.process_time(), 1
    time.sleep(seconds)
    return 100 * (time.process_time() - start) / seconds
