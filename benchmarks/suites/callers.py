"""Python's threads.

Small calls from one thread and from two, each on its own arrays. Only free-threaded CPython can
gain much: `make bench PYTHON=python3.14t VENV=.venv-bench-t ARGS=callers`.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from ..harness import Harness
from ..report import Report, Row, at_least, micros, ratio

_SHAPES = {"1x256": (1, 256), "16x256": (16, 256), "1x32768": (1, 32768)}
_K = 8
_CALLS = 2000  # By each thread in one timing, beside which waking it is nothing.


def run(harness: Harness) -> Report:
    rows: list[Row] = []
    gains: dict[str, float] = {}
    for name in harness.each(_SHAPES):
        setups = {f"{count} threads": partial(_callers, _SHAPES[name], count) for count in (1, 2)}
        one, two = harness.race_calls(name, setups, seconds=0.5).values()
        gains[name] = 2 * one / two
        rows.append(
            {"Case": name, "One thread µs": micros(one / _CALLS), "Work of two": ratio(gains[name])}
        )
    has_gil = getattr(sys, "_is_gil_enabled", lambda: True)()
    return Report(rows, [] if has_gil else at_least("Work of two threads", 1.5, gains))


def _callers(shape: tuple[int, int], threads: int) -> Callable[[], object]:
    import pypto

    def call_often(seed: int) -> None:
        x = np.random.default_rng(seed).standard_normal(shape, np.float32)
        for _ in range(_CALLS):
            result = pypto.host.topk(x, _K)
        assert np.array_equal(result.values[:, 0], x.max(1))

    pool = ThreadPoolExecutor(threads)
    return lambda: list(pool.map(call_often, range(threads)))
