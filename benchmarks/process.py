"""A process that exists for one contender, and runs only when it is asked to."""

from __future__ import annotations

import multiprocessing
import os
import signal
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class Process:
    """It is stopped between jobs, since idle OpenMP threads spin and would slow a rival."""

    def __init__(self) -> None:
        self._executor = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        self._pid = self._executor.submit(os.getpid).result()
        self._signal(signal.SIGSTOP)

    def run(self, job: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        self._signal(signal.SIGCONT)
        result = self._executor.submit(job, *args, **kwargs).result()
        self._signal(signal.SIGSTOP)
        return result

    def close(self) -> None:
        self._signal(signal.SIGKILL)
        self._executor.shutdown()

    def _signal(self, number: signal.Signals) -> None:
        with suppress(ProcessLookupError):  # The executor reports a crash better.
            os.kill(self._pid, number)
