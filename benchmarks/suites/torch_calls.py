"""Inside torch programs.

`pypto.host.topk` and `torch.topk` on the same tensors, taking turns in one process: in a tight
loop, after a matrix product whose threads then poll, and after 50 ms of sleep.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from statistics import median
from typing import NamedTuple

import pypto

from .. import check, data
from ..cases import Case
from ..contender import Call
from ..harness import Harness
from ..peers import as_torch
from ..process import Process
from ..report import Report, Row, at_most, micros, ratio

_K = 8
_LOOP, _MATMUL, _IDLE = "in a loop", "after a matmul", "after 50 ms idle"
# Each side's turns, and the calls that are timed together in one.
_SAMPLING = {_LOOP: (200, 64), _MATMUL: (300, 1), _IDLE: (15, 1)}


class Trial(NamedTuple):
    rows: int
    state: str
    dtype: str = "fp32"
    requires_grad: bool = False
    target: float | None = None  # The most that our time may be of torch's.

    @property
    def case(self) -> Case:
        return Case((self.rows, 256), _K, self.dtype)

    @property
    def name(self) -> str:
        return f"{self.case.name}{' requires_grad' * self.requires_grad}, {self.state}"


_TRIALS = (
    Trial(1, _LOOP, target=1.3),
    Trial(1, _LOOP, "bf16", target=1.3),
    Trial(1, _LOOP, requires_grad=True, target=2),
    Trial(64, _LOOP, requires_grad=True, target=0.3),
    Trial(1, _MATMUL),
    Trial(16, _MATMUL, target=1),
    Trial(512, _MATMUL),
    Trial(1, _IDLE),
    Trial(16, _IDLE),
    Trial(512, _IDLE),
)


def run(harness: Harness) -> Report:
    rows: list[Row] = []
    judged: dict[float, dict[str, float]] = {}
    with closing(Process()) as process:
        for trial in harness.each(_TRIALS):
            ours, theirs = process.run(_measure, trial)
            if trial.target is not None:
                judged.setdefault(trial.target, {})[trial.name] = ours / theirs
            rows.append(
                {
                    "Case": trial.name,
                    "pypto µs": micros(ours),
                    "torch µs": micros(theirs),
                    "Time over torch's": ratio(ours / theirs),
                }
            )
    judge = partial(at_most, "Time over torch's")
    return Report(rows, [verdict for goal in judged.items() for verdict in judge(*goal)])


def _measure(trial: Trial) -> list[float]:
    """Return the median seconds of our call and of torch's."""
    import torch

    arrays = data.inputs(trial.case)
    tensors = [as_torch(x).requires_grad_(trial.requires_grad) for x in arrays]
    for x, tensor in zip(arrays, tensors, strict=True):
        check.exact(trial.case, x, [part.detach() for part in pypto.host.topk(tensor, _K)])
    square = torch.randn(256, 256)
    preludes: dict[str, Call] = {
        _LOOP: lambda: None,
        _MATMUL: partial(torch.mm, square, square),
        _IDLE: partial(time.sleep, 0.05),
    }
    turns, calls = _SAMPLING[trial.state]
    samples: dict[Callable[..., object], list[float]] = {pypto.host.topk: [], torch.topk: []}
    for turn in range(turns):
        batch = [tensors[(turn * calls + call) % len(tensors)] for call in range(calls)]
        for select, seconds in samples.items():
            preludes[trial.state]()
            start = time.perf_counter()
            for tensor in batch:
                select(tensor, _K)
            seconds.append((time.perf_counter() - start) / calls)
    return [median(seconds) for seconds in samples.values()]
