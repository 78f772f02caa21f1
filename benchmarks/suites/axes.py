"""Other axes.

`pypto.host.topk` along an axis that is not the last, on one thread, beside a read on one thread.
"""

from __future__ import annotations

from ..cases import Case
from ..floor import READ_ON_ONE_THREAD
from ..harness import Harness
from ..ours import HOST_ON_ONE_THREAD
from ..report import Report, Row, at_most, micros, ratio

CASES = (
    Case((4096, 4096), 8, axis=0),
    Case((20, 1 << 20), 3, axis=0),
    Case((1 << 20, 16), 100, axis=0),
    Case((8, 21, 256, 256), 1, axis=1),
    Case((3001, 5003), 13, largest=False, axis=0),
    Case((4096, 4096), 100, axis=0),
    Case((64, 1000, 250), 5, axis=1),
    Case((4096, 8192), 8, "bf16", axis=0),
)


def run(harness: Harness) -> Report:
    rows: list[Row] = []
    reads: dict[str, float] = {}
    for case in harness.each(CASES):
        ours, read = harness.race(case, (HOST_ON_ONE_THREAD, READ_ON_ONE_THREAD), 0.15).values()
        reads[case.name] = ours / read
        rows.append(
            {
                "Case": case.name,
                "pypto µs": micros(ours),
                "read µs": micros(read),
                "Reads": ratio(ours / read),
            }
        )
    return Report(rows, at_most("Reads", 4, reads))
