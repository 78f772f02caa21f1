"""The part of a measurement that runs inside a contender's process."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import NamedTuple

import numpy as np

from . import data
from .cases import Case
from .contender import Call, Contender

# It builds its inputs, checks its answer, and returns the call to time or calls to cycle through.
Setup = Callable[[], Call | Sequence[Call]]


class Loaded(NamedTuple):
    ways: dict[str, Sequence[Call]]
    setting: Callable[[], AbstractContextManager[object]] = nullcontext


class Entry(NamedTuple):
    """A contender on a case."""

    contender: Contender
    case: Case


# Entries of one case share its arrays, so that none is luckier with its pages.
_elements = cache(np.fromfile)
_loaded: dict[int, Loaded] = {}


def load(slot: int, entry: Entry, file: str) -> list[str]:
    """Prepare and check the entry's calls, which warms them up too. Return its ways' names."""
    contender, case = entry
    if not (unprepared := contender.ways(case)):
        return []
    inputs = data.laid_out(case, _elements(file, data.dtype_of(case)))
    ways = {name: list(map(way, inputs)) for name, way in unprepared.items()}
    with contender.setting():
        for calls in ways.values():
            for x, call in zip(inputs, calls, strict=True):
                answer = call()
                if contender.check:
                    contender.check(case, x, answer)
    _loaded[slot] = Loaded(dict(ways), contender.setting)
    return list(ways)


def load_calls(slot: int, setup: Setup) -> list[str]:
    """Prepare arbitrary calls as one way, and warm them up."""
    made = setup()
    calls = [made] if callable(made) else made
    _time_cycle(calls)
    _loaded[slot] = Loaded({"call": calls})
    return ["call"]


def unload() -> None:
    _loaded.clear()
    _elements.cache_clear()


def burst(slot: int, way: str, seconds: float) -> list[float]:
    """Time a loaded way for about so long, and return samples of the seconds per call."""
    ways, setting = _loaded[slot]
    samples: list[float] = []
    gc.disable()
    try:
        with setting():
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
