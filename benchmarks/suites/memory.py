"""Memory.

Resident memory beyond the outputs, for 1 GB of input, on Linux. *Kept* is what remains half a
second after the call.
"""

from __future__ import annotations

from ..cases import Case
from ..footprint import footprint
from ..harness import Harness
from ..ours import TOPK
from ..report import Report, Row, at_most, ratio

_INPUT_BYTES = 10**9
_CASES = [
    Case((rows, n), k, dtype)
    for dtype, size in (("fp32", 4), ("int8", 1))
    for rows in (1, 4, 1000)
    for n in [_INPUT_BYTES // size // rows]
    for k in ((100, n // 100) if rows == 1 else (n // 100,))
]


def run(harness: Harness) -> Report:
    rows: list[Row] = []
    peaks: dict[str, float] = {}
    kept: dict[str, float] = {}
    for case in harness.each(_CASES):
        used = footprint(TOPK, case)
        peaks[case.name] = 100 * used.peak_extra / used.input
        kept[case.name] = 100 * used.kept / used.input
        rows.append(
            {
                "Case": case.name,
                "Outputs MB": f"{used.outputs / 1e6:.1f}",
                "Peak extra MB": f"{used.peak_extra / 1e6:.1f}",
                "% of input": ratio(peaks[case.name]),
                "Kept MB": f"{used.kept / 1e6:.1f}",
            }
        )
    verdicts = [
        *at_most("Peak extra memory, in percent of the input", 5, peaks),
        *at_most("Memory kept afterwards, in percent of the input", 2, kept),
    ]
    return Report(rows, verdicts)
