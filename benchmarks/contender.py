"""What the harness needs to know of anything that it times."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .cases import Case
from .data import Array
from .process import OWN_BUILD, Build

Call = Callable[[], Any]
# A way converts an input, off the clock, and returns the call to time.
Way = Callable[[Array], Call]
Ways = dict[str, Way]

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Contender:
    """It is sent to a process by pickle, and imports its library only there."""

    name: str
    process: str
    # The fastest way counts. With none, the contender cannot do the case.
    ways: Callable[[Case], Ways]
    check: Callable[[Case, Array, Any], None] | None
    setting: Callable[[], AbstractContextManager[object]] = nullcontext
    build: Build = OWN_BUILD
    # Of a team's contenders only the fastest counts, so the far slower ones are timed briefly.
    team: str = ""

    @property
    def is_ours(self) -> bool:
        return self.process == "pypto"
