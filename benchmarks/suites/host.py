"""The other entry points: pypto.host.topk and pypto.argsort."""

from __future__ import annotations

from ..cases import Case, named
from ..contender import Contender
from ..footprint import footprint
from ..harness import Harness
from ..ours import ARGSORT, HOST, HOST_ON_DASK, TOPK
from ..peers import DASK, STABLE_ARGSORT, TORCH
from ..report import Report, Row, at_least, at_most, micros, ratio

_CONTIGUOUS = named("tiny", "small-rows", "moe", "sample-1", "sample-64", "indexer", "eighth")
_BEYOND_TOPK = (
    Case((16_384, 256), 8, "fp64"),
    Case((64, 151_936), 50, "fp64"),
    Case((1024, 4096), 512, "fp64"),
    Case((4096, 4096), 8, axis=0),
    Case((4096, 4096), 100, axis=0),
    Case((20, 1_000_000), 3, axis=0),
)
_SORT = Case((1024, 4096), 4096, largest=False, title="argsort 1024x4096 fp32")
_PAIRS = {
    **dict.fromkeys(_CONTIGUOUS, (HOST, TOPK)),
    **dict.fromkeys(_BEYOND_TOPK, (HOST, TORCH)),
    _SORT: (ARGSORT, STABLE_ARGSORT),
}

_CHUNKED = (
    Case((1, 1 << 25), 100),
    Case((1, 1 << 25), 100_000),
    Case((64, 500_000), 50),
    Case((64, 500_000), 100, largest=False),
)


def run(harness: Harness) -> Report:
    """pypto.host.topk against pypto.topk and torch, and argsort against NumPy."""
    rows, times = _duels(harness, _PAIRS)
    overheads = {
        case.name: host / (1.1 * plain + 3e-6)
        for case, (host, plain) in times.items()
        if case in _CONTIGUOUS
    }
    speedups = {case: theirs / ours for case, (ours, theirs) in times.items()}
    over_torch = {case.name: speedups[case] for case in _BEYOND_TOPK if case in times}
    over_numpy = {case.name: speedups[case] for case in times if case == _SORT}
    used = {case.name: footprint(HOST, case) for case in _BEYOND_TOPK if case in times}
    copied = {name: memory.peak_extra / memory.input for name, memory in used.items()}
    verdicts = [
        *at_most("pypto.host / (pypto + 10% + 3 µs) on contiguous rows", 1, overheads),
        *at_least("Speed-up over torch on float64 and on axis 0", 2, over_torch),
        *at_most("No copy there: extra memory / input", 0.5, copied),
        *at_least("Speed-up of argsort over NumPy's stable one", 3, over_numpy),
    ]
    return Report(rows, verdicts)


def on_dask(harness: Harness) -> Report:
    """pypto.host.topk on a Dask array beside dask.array.topk plus argtopk."""
    rows, times = _duels(harness, dict.fromkeys(_CHUNKED, (HOST_ON_DASK, DASK)))
    speedups = {case.name: theirs / ours for case, (ours, theirs) in times.items()}
    return Report(rows, at_least("Speed-up over topk plus argtopk", 1, speedups))


def _duels(
    harness: Harness, pairs: dict[Case, tuple[Contender, Contender]]
) -> tuple[list[Row], dict[Case, tuple[float, float]]]:
    rows: list[Row] = []
    times = {}
    for case in harness.each(pairs):
        ours, theirs = harness.race(case, pairs[case], seconds=1).values()
        times[case] = ours, theirs
        rows.append(
            {
                "Case": case.name,
                "Ours µs": micros(ours),
                "Against": pairs[case][1].name,
                "Its µs": micros(theirs),
                "Speed-up": ratio(theirs / ours),
            }
        )
    return rows, times
