"""The memory that one call takes, as Linux counts it."""

from __future__ import annotations

import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from . import data
from .cases import Case
from .contender import Contender
from .process import Process

SETTLING_SECONDS = 0.5


class Footprint(NamedTuple):
    """Bytes of resident memory."""

    input: int
    outputs: int
    peak_extra: int  # beyond the input and the outputs
    kept: int  # once the outputs are dropped


def footprint(contender: Contender, case: Case) -> Footprint:
    """Measure in a new process, which has no earlier peak and no scratch to reuse."""
    with closing(Process(contender.build)) as process:
        return process.run(_measure, contender, case, data.stored(case))


def _measure(contender: Contender, case: Case, file: str) -> Footprint:
    # A small call loads the runtime, which is no part of any one call's cost.
    small = replace(case, shape=(2,) * len(case.shape), k=1, pattern="random")
    (warm_up,), (way,) = contender.ways(small).values(), contender.ways(case).values()
    elements = np.memmap(file, data.dtype_of(case), "c")
    elements.max()  # Once read, the input is resident before the call.
    x = data.laid_out(case, np.asarray(elements))[0]
    with contender.setting():
        warm_up(data.inputs(small)[0])()
        call = way(x)
        Path("/proc/self/clear_refs").write_text("5")  # Forget the peak so far.
        before = _status_bytes("VmRSS")
        answer = call()
    peak, outputs = _status_bytes("VmHWM"), sum(np.asarray(part).nbytes for part in answer)
    del answer
    time.sleep(SETTLING_SECONDS)
    kept = _status_bytes("VmRSS") - before
    return Footprint(x.nbytes, outputs, max(0, peak - before - outputs), max(0, kept))


def _status_bytes(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return 1024 * int(dict(line.split(":", 1) for line in lines)[field].split()[0])
