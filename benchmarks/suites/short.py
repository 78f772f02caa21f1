"""Short rows.

`pypto.topk` on rows of up to 512 with k up to 16, in three widths of element, beside a read.
"""

from __future__ import annotations

from ..cases import Case
from ..floor import READ
from ..harness import Harness
from ..ours import TOPK
from ..report import Report, Row, ratio

_ELEMENTS = 1 << 21
_SIZES = (
    (8, 2),
    (16, 1),
    (32, 4),
    (60, 6),
    (64, 16),
    (128, 8),
    (200, 3),
    (256, 8),
    (384, 11),
    (512, 16),
)
CASES = [
    Case((_ELEMENTS // n, n), k, dtype, largest=k % 2 == 0)
    for dtype in ("fp32", "bf16", "int8")
    for n, k in _SIZES
]


def run(harness: Harness) -> Report:
    rows: list[Row] = []
    for case in harness.each(CASES):
        ours, read = harness.race(case, (TOPK, READ), seconds=0.08).values()
        each = f"{ours * 1e9 / case.shape[0]:.1f}"
        rows.append({"Case": case.name, "ns a row": each, "Reads": ratio(ours / read)})
    return Report(rows, [])
