"""The part of a measurement that runs inside a contender's process."""

from __future__ import annotations

import gc
import time
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from . import data
from .cases import Case
from .contender import Call, Contender


class Entry(NamedTuple):
    """One thing to time."""

    contender: Contender
    case: Case


# Entries of one case share its arrays, so that none is luckier with its pages.
_inputs = cache(data.inputs)
_loaded: dict[int, tuple[Contender, dict[str, list[Call]]]] = {}


def load(slot: int, entry: Entry) -> list[str]:
    """Prepare and check the entry's calls, which warms them up too. Return its ways' names."""
    contender, case = entry
    ways = {name: list(map(way, _inputs(case))) for name, way in contender.ways(case).items()}
    with contender.setting():
        for calls in ways.values():
            for x, call in zip(_inputs(case), calls, strict=True):
                answer = call()
                if contender.check:
                    contender.check(case, x, answer)
    _loaded[slot] = contender, ways
    return list(ways)


def unload() -> None:
    _loaded.clear()
    _inputs.cache_clear()


def burst(slot: int, way: str, seconds: float) -> list[float]:
    """Time a loaded way for about so long, and return samples of the seconds per call."""
    contender, ways = _loaded[slot]
    samples: list[float] = []
    gc.disable()
    try:
        with contender.setting():
            deadline = time.perf_counter() + seconds
            while not samples or time.perf_counter() < deadline:
                samples.append(_time_cycle(ways[way]))
    finally:
        gc.enable()
    # The first sample pays for the caches and threads that the last contender left cold.
    return samples[1:] or samples


def _time_cycle(calls: Sequence[Call]) -> float:
    start = time.perf_counter()
    for call in calls:
        call()
    return (time.perf_counter() - start) / len(calls)
