"""Unusual inputs.

`pypto.host.topk` on one thread, on inputs that could fall off a fast path. Each is timed against
another library or against pypto on the nearest ordinary input. Extra memory is the peak beyond
the input and the outputs.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from .. import check
from ..cases import Case
from ..contender import Call, Contender, Ways
from ..data import Array
from ..footprint import footprint
from ..harness import Harness
from ..ours import HOST_ON_ONE_THREAD as OURS
from ..peers import NUMPY, TORCH_ON_ONE_THREAD
from ..report import Report, Row, Verdict, at_most, micros, ratio
from ..timing import Entry


class Cliff(NamedTuple):
    """Cases of one kind, each with the entry that it is timed against."""

    against: str
    most: float  # times that entry's time
    pairs: dict[Case, Entry]


def _argpartition_ways(case: Case) -> Ways:
    return {"argpartition": lambda x: lambda: (None, x.argpartition(-case.k)[:, -case.k :])}


def _convert_first(case: Case, x: Array) -> Call:
    (way,) = OURS.ways(case).values()
    return lambda: way(x.astype(x.dtype.newbyteorder("=")))()


def _converting_ways(case: Case) -> Ways:
    return {"astype": partial(_convert_first, case)}


_ARGPARTITION = Contender("NumPy argpartition", "numpy", _argpartition_ways, check.best_values)
_CONVERTING = replace(OURS, name="astype, then pypto.host", ways=_converting_ways)


def _beside(rival: Contender, *cases: Case) -> dict[Case, Entry]:
    return {case: Entry(rival, case) for case in cases}


def _beside_plain(*cases: Case) -> dict[Case, Entry]:
    """Pair each case with as many contiguous rows of random data."""
    return {
        case: Entry(OURS, Case((case.elements // case.n, case.n), case.k, case.dtype))
        for case in cases
    }


_SHORT_RUNS = (
    Case((200_000, 2, 2), 1, axis=1),
    Case((100_000, 2, 8), 1, layout="sliced"),
    Case((8, 200_000), 1, axis=0, ragged=True),
    Case((8, 100_000, 2), 2, axis=0, ragged=True),
)
_VIEWS = (
    Case((32, 65_536), 4, axis=0, layout="transposed"),
    Case((1000, 2048), 5, axis=0, layout="transposed"),
    Case((65_536, 32), 4, layout="reversed"),
    Case((2048, 1000), 1, layout="reversed"),
)
_BELOW_64 = {
    Case((16_384, n), 1, dtype): Entry(OURS, Case((16_384, 64), 1, dtype))
    for dtype in ("fp64", "int64")
    for n in (48, 63)
}
_CLOSE_KEYS = [
    Case((128, 4096), 4096, dtype, pattern="close with outliers") for dtype in ("fp64", "int64")
]
_UNSORTED = Case((1, 1 << 22), 1 << 21, sorted=False)
_SWAPPED = Case((1, 1 << 25), (1 << 25) // 10, layout="big-endian")
_MISLEADING = Case((1, 1 << 24), 100_000, pattern="low where sampled")
_TWO_COLUMNS = Case((10_000_000, 2), 1_000_000, axis=0)
_ARGMAX = (
    *(Case((800, 320), 1, dtype) for dtype in ("fp32", "fp64", "int64")),
    Case((100, 320, 8), 1, axis=1),
    Case((800, 320), 1, layout="stepped"),
)
_FULL_SORTS = (
    Case((62, 4000), 62, pattern="close, far ends", axis=0),
    Case((1000, 250), 250, pattern="saturated"),
)
_SKEWED = [Case(shape, 8, ragged=True, skewed=True) for shape in ((4000, 256), (256, 4096))]
_SWAPPED_SKEWED = Case((1024, 16_384), 8, layout="big-endian", ragged=True, skewed=True)
ONCE_SLOW = (*_ARGMAX, *_FULL_SORTS, *_SKEWED, _SWAPPED_SKEWED)

_CLIFFS = (
    Cliff("NumPy's argmax", 1, _beside(NUMPY, *_ARGMAX)),
    Cliff("random rows", 3, _beside_plain(*_FULL_SORTS)),
    Cliff("whole rows", 1.5, _beside_plain(*_SKEWED)),
    Cliff(
        "whole byte-swapped rows",
        0.5,
        {_SWAPPED_SKEWED: Entry(OURS, replace(_SWAPPED_SKEWED, ragged=False))},
    ),
    Cliff("NumPy's argpartition", 1, _beside(_ARGPARTITION, _UNSORTED)),
    Cliff("torch", 1, _beside(TORCH_ON_ONE_THREAD, *_SHORT_RUNS)),
    Cliff("contiguous rows", 1.25, _beside_plain(*_VIEWS)),
    Cliff("rows of 64", 1.25, _BELOW_64),
    Cliff("random keys", 2, _beside_plain(*_CLOSE_KEYS)),
    Cliff("astype and then topk", 2, _beside(_CONVERTING, _SWAPPED)),
    Cliff("a random row", 3, _beside_plain(_MISLEADING)),
)
_CLIFF_OF = {case: cliff for cliff in _CLIFFS for case in cliff.pairs}
_WEIGHED = (_SWAPPED, _MISLEADING, _TWO_COLUMNS)


def run(harness: Harness) -> Report:
    rows: list[Row] = []
    slowdowns: dict[Case, float] = {}
    shares: dict[str, float] = {}
    for case in harness.each([*_CLIFF_OF, _TWO_COLUMNS]):
        cliff = _CLIFF_OF.get(case)
        entries = [Entry(OURS, case), *([cliff.pairs[case]] if cliff else [])]
        ours, *theirs = harness.measure(entries, seconds=0.1).values()
        if theirs:
            slowdowns[case] = ours / theirs[0]
        used = footprint(OURS, case) if case in _WEIGHED else None
        if used:
            shares[case.name] = used.peak_extra / used.input
        rows.append(
            {
                "Case": case.name,
                "pypto µs": micros(ours),
                "Against": cliff.against if cliff else "-",
                "Time over that": ratio(slowdowns.get(case)),
                "Extra MB": f"{used.peak_extra / 1e6:.1f}" if used else "-",
            }
        )
    verdicts = [verdict for cliff in _CLIFFS for verdict in _judge(cliff, slowdowns)]
    return Report(rows, verdicts + at_most("Extra memory over the input's", 0.5, shares))


def _judge(cliff: Cliff, slowdowns: dict[Case, float]) -> list[Verdict]:
    own = {case.name: slowdowns[case] for case in cliff.pairs if case in slowdowns}
    return at_most(f"Time over that of {cliff.against}", cliff.most, own)
