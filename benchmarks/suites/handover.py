"""Between other work.

The time on the default threads over that on one, when each call follows a torch matrix product,
whose threads then poll, or 50 ms of sleep. A round is the product and the call together.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from statistics import median

import pypto

from .. import check, data
from ..cases import Case
from ..contender import Call
from ..harness import Harness
from ..process import Process
from ..report import Report, Row, at_most, micros, ratio

_CASES = (
    *(Case((rows, 256), 8) for rows in (512, 2048, 4096, 16_384)),
    Case((16, 151_936), 50),
    Case((1, 1 << 21), 1000),
    Case((1, 1 << 18), 20_000),
)
# What the medians of so few calls vary by, where both sides use one thread.
_NOISE = 1.1


def _product(size: int) -> Call:
    import torch

    a, out = torch.randn(size, size), torch.empty(size, size)
    return partial(torch.mm, a, a, out=out)


def _sleep() -> Call:
    return partial(time.sleep, 0.05)


# What comes before each call, and the calls in a turn.
_STATES: dict[str, tuple[Callable[[], Call], int]] = {
    "after a matmul": (partial(_product, 512), 8),
    "after a small matmul": (partial(_product, 128), 16),
    "after 50 ms idle": (_sleep, 1),
}
_TURNS = 15


def run(harness: Harness) -> Report:
    rows: list[Row] = []
    ratios: dict[str, float] = {}
    with closing(Process()) as process:
        for case in harness.each(_CASES):
            for state in _STATES:
                (one, one_round), (default, default_round) = process.run(_measure, case, state)
                ratios[f"{case.name}, {state}"] = default / one
                rows.append(
                    {
                        "Case": case.name,
                        "State": state,
                        "One thread µs": micros(one),
                        "Call": ratio(default / one),
                        "Round": ratio(default_round / one_round),
                    }
                )
    return Report(rows, at_most("Time over that on one thread, noise included", _NOISE, ratios))


def _measure(case: Case, state: str) -> list[tuple[float, float]]:
    """Return the median seconds of a call and of a round, on one thread and on the default."""
    prepare, calls = _STATES[state]
    before, x = prepare(), data.inputs(case)[0]
    call = partial(pypto.host.topk, x, case.k)
    check.exact(case, x, call())
    samples: list[tuple[int, list[tuple[float, float]]]] = [(1, []), (pypto.get_num_threads(), [])]
    for threads, times in samples * _TURNS:
        pypto.set_num_threads(threads)
        times += [_time_round(before, call) for _ in range(calls)]
    return [(median(c for c, _ in times), median(r for _, r in times)) for _, times in samples]


def _time_round(before: Call, call: Call) -> tuple[float, float]:
    start = time.perf_counter()
    before()
    middle = time.perf_counter()
    call()
    end = time.perf_counter()
    return end - middle, end - start
