"""Whole jobs.

Each job on torch tensors, beside the call that bounds it or the code that it replaces. The
segments' lengths follow a Pareto law, and their rival has as many rows and values. The last row is
Go's `BenchmarkSlices`.
"""

from __future__ import annotations

import re
import subprocess
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..contender import Call
from ..harness import Harness
from ..peers import as_torch
from ..report import Report
from ._races import Race, Target, demand, host, normal, run_races

_SEGMENTS, _BLOCKS = 20_000, 100


def _offsets(mean: int) -> Any:
    shares = np.r_[0, np.random.default_rng(0).pareto(1.1, _SEGMENTS).cumsum()]
    return as_torch((shares / shares[-1] * mean * _SEGMENTS).astype(np.int64))


def _segments(mean: int, k: int) -> Call:
    values, offsets = normal(mean * _SEGMENTS), _offsets(mean)
    best = host().segment_topk(values, offsets, k).values
    for segment, row in zip(values.split(offsets.diff().tolist())[::50], best[::50], strict=True):
        demand(segment.topk(min(k, len(segment))).values.equal(row[: len(segment)]), "segments")
    return partial(host().segment_topk, values, offsets, k)


def _topk(rows: int, length: int, k: int) -> Call:
    return partial(host().topk, normal(rows, length), k)


def _running(rows: int, length: int, k: int, are_slices: bool) -> Call:
    scores = normal(rows, length)
    blocks = scores.chunk(_BLOCKS, 1)
    if not are_slices:  # In one NumPy array, whose pages are as large as the rival's.
        blocks = as_torch(np.stack(blocks)).unbind()

    def stream() -> Any:
        best = host().RunningTopK(k)
        for block in blocks:
            best.update(block)
        return best.result()

    demand(stream().values.equal(scores.topk(k).values), "RunningTopK")
    return stream


def _times_in_go() -> tuple[float, float]:
    command = [
        "go",
        "test",
        "./pkg/topk",
        "-run=NONE",
        "-bench=Slices",
        "-benchtime=0.1s",
        "-count=5",
    ]
    printed = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    ours, theirs = (
        np.median([float(ns) for ns in re.findall(rf"/{name}\S*\s+\d+\s+(\S+) ns/op", printed)])
        for name in ("LargestInto", "heap")
    )
    return float(ours) * 1e-9, float(theirs) * 1e-9


_RACES = [
    *(
        Race(
            f"segment_topk {_SEGMENTS} segments, mean {mean}, k={k}",
            Target("host.topk", 3),
            (partial(_segments, mean, k), partial(_topk, _SEGMENTS, mean, k)),
        )
        for mean, k in ((50, 5), (200, 10))
    ),
    *(
        Race(
            f"RunningTopK {rows}x{length} k={k}, {_BLOCKS} {'slices' if are_slices else 'blocks'}",
            Target("host.topk", 1.3),
            (partial(_running, rows, length, k, are_slices), partial(_topk, rows, length, k)),
        )
        for rows, length, k in ((64, 1_000_000, 100), (256, 200_000, 10))
        for are_slices in (False, True)
    ),
    Race("LargestInto 256 k=8", Target("container/heap", 1, is_speed_up=True), _times_in_go),
]


def run(harness: Harness) -> Report:
    return run_races(harness, _RACES)
