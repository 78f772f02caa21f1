"""A process that exists for one contender, and runs only when it is asked to."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Build:
    """The pypto that a process imports. The default is the one that the benchmark was run with."""

    folder: str = ""  # for the front of sys.path
    isa: str = ""  # for PYPTO_ISA

    @property
    def label(self) -> str:
        return ", baseline" * bool(self.folder) + f", {self.isa}" * bool(self.isa)

    def enter(self) -> None:
        if self.folder:
            sys.path.insert(0, self.folder)
        if self.isa:
            os.environ["PYPTO_ISA"] = self.isa


OWN_BUILD = Build()


class Process:
    """It is stopped between jobs, since idle OpenMP threads spin and would slow a rival."""

    def __init__(self, build: Build = OWN_BUILD) -> None:
        self._executor = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), build.enter)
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


class Processes:
    """Processes by name and build, each started when it is first asked for."""

    def __init__(self) -> None:
        self._started: dict[tuple[str, Build], Process] = {}

    def get(self, name: str, build: Build = OWN_BUILD) -> Process:
        if (name, build) not in self._started:
            self._started[name, build] = Process(build)
        return self._started[name, build]

    def close(self) -> None:
        while self._started:
            self._started.popitem()[1].close()
