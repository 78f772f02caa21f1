"""Other entry points.

`pypto.host.topk` on arrays and on Dask, `pypto.argsort`, and the smallest call with a NumPy integer
for k, each against what a user would otherwise call.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from ..cases import OVERHEAD_CASE, Case, named
from ..contender import Contender, Ways
from ..harness import Harness
from ..ours import ARGSORT, HOST, HOST_ON_DASK, TOPK
from ..peers import DASK, STABLE_ARGSORT, TORCH
from ..report import Report, Row, at_least, micros, ratio


class Duel(NamedTuple):
    ours: Contender
    theirs: Contender
    case: Case

    @property
    def name(self) -> str:
        return f"{self.ours.name}: {self.case.name}"


def _numpy_k_ways(case: Case) -> Ways:
    return TOPK.ways(replace(case, k=cast(int, np.int64(case.k))))


_NUMPY_K = replace(TOPK, name="pypto with a NumPy k", ways=_numpy_k_ways)
_CONTIGUOUS = named("tiny", "small-rows", "moe", "sample-1", "indexer")
_FLOAT64 = (
    Case((8192, 256), 8, "fp64"),
    Case((32, 151_936), 50, "fp64"),
    Case((256, 4096), 512, "fp64"),
)
_CHUNKED = (
    Case((1, 1 << 24), 100),
    Case((1, 1 << 24), 100_000),
    Case((32, 500_000), 50, largest=False),
)
_SORT = Case((256, 4096), 4096, largest=False)

# The least speed-up that each group should show.
_TARGETS = {
    "pypto.host over pypto": (0.9, [Duel(HOST, TOPK, case) for case in _CONTIGUOUS]),
    "A NumPy k over an int": (0.85, [Duel(_NUMPY_K, TOPK, OVERHEAD_CASE)]),
    "float64 over torch": (2, [Duel(HOST, TORCH, case) for case in _FLOAT64]),
    "argsort over NumPy's stable one": (3, [Duel(ARGSORT, STABLE_ARGSORT, _SORT)]),
    "Dask over its topk plus argtopk": (1, [Duel(HOST_ON_DASK, DASK, case) for case in _CHUNKED]),
}


def run(harness: Harness) -> Report:
    rows: list[Row] = []
    speedups: dict[Duel, float] = {}
    for duel in harness.each([duel for _, duels in _TARGETS.values() for duel in duels]):
        ours, theirs = harness.race(duel.case, (duel.ours, duel.theirs), seconds=0.2).values()
        speedups[duel] = theirs / ours
        rows.append(
            {
                "Case": duel.name,
                "µs": micros(ours),
                "Against": duel.theirs.name,
                "Speed-up": ratio(theirs / ours),
            }
        )
    verdicts = []
    for target, (least, duels) in _TARGETS.items():
        figures = {duel.case.name: speedups[duel] for duel in duels if duel in speedups}
        verdicts += at_least(target, least, figures)
    return Report(rows, verdicts)
