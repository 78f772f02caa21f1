"""One more result.

The time of k + 1 over that of k, on one thread: for every k up to 32, and at the round numbers
beyond, where a change of method is likeliest. This is the steepest step for each length of row.
"""

from __future__ import annotations

from dataclasses import replace

from ..cases import Case
from ..harness import Harness
from ..ours import ONE_THREAD
from ..report import Report, Row, at_most, ratio
from ..timing import Entry

_ELEMENTS = 600_000
_KS = (*range(1, 33), 48, 64, 96, 128, 256, 512, 1024, 2048, 4096, 8192)
_ROWS = {
    f"{dtype} rows of {n}": Case((_ELEMENTS // n, n), 1, dtype)
    for dtype, lengths in (("fp32", (32, 64, 256, 1000, 4096, 151_936)), ("bf16", (256,)))
    for n in lengths
}


def run(harness: Harness) -> Report:
    rows: list[Row] = []
    steps: dict[str, float] = {}
    for name in harness.each(_ROWS):
        by_k = _steps(harness, _ROWS[name])
        steps |= {f"{name}, k={k}": step for k, step in by_k.items()}
        k = max(by_k, key=by_k.__getitem__)
        rows.append({"Case": name, "From k": str(k), "Step": ratio(by_k[k])})
    all_rows = [{"Case": name, "Step": ratio(step)} for name, step in steps.items()]
    return Report(rows, at_most("Time of k + 1 over that of k", 1.5, steps), all_rows)


def _steps(harness: Harness, case: Case) -> dict[int, float]:
    starts = [k for k in _KS if k < case.n]
    ks = sorted({k + more for k in starts for more in (0, 1)})
    measured = harness.measure([Entry(ONE_THREAD, replace(case, k=k)) for k in ks], seconds=0.02)
    times = {entry.case.k: time for entry, time in measured.items()}
    return {k: times[k + 1] / times[k] for k in starts}
