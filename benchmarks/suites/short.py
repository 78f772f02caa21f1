"""Short rows.

`pypto.topk` on rows of up to 512 with k up to 16, in three widths of element. The speed-ups are
over the revision that `--baseline` names, by the instruction set that this build uses.
"""

from __future__ import annotations

from collections import defaultdict

from ..baseline import FIRST_RELEASE
from ..cases import Case
from ..harness import Harness
from ..ours import TOPK
from ..report import Report, Row, at_least, ratio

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
_CASES = [
    Case((_ELEMENTS // n, n), k, dtype, largest=k % 2 == 0)
    for dtype in ("fp32", "bf16", "fp16", "int8")
    for n, k in _SIZES
]


def run(harness: Harness) -> Report:
    rows: list[Row] = []
    speedups: defaultdict[str, dict[str, float]] = defaultdict(dict)  # by instruction set and case
    for case in harness.each(_CASES):
        seconds, gains = harness.race_baseline(case, TOPK, seconds=0.08)
        row = {"Case": case.name, "ns a row": f"{seconds * 1e9 / case.shape[0]:.1f}"}
        for isa, gain in gains.items():
            speedups[isa][case.name] = gain
            row[f"Speed-up, {isa}"] = ratio(gain)
        rows.append(row)
    if not (harness.baseline and harness.baseline.commit.startswith(FIRST_RELEASE)):
        return Report(rows, [])
    target = f"Speed-up over {FIRST_RELEASE}"
    return Report(rows, [v for i in speedups for v in at_least(f"{target}, {i}", 2.5, speedups[i])])
