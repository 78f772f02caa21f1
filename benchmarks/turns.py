"""Shares a measurement's time among its runners, so that a slow spell falls on all alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from statistics import median

from . import timing
from .process import Process

ROUNDS = 5
# Quick calls, of which a part holds several, take their turns in parts, to mix more finely.
QUICK_CALLS, PARTS = 4, 5
# A call of this many seconds averages the noise out by itself, and takes fewer turns.
SLOW_CALL, SLOW_ROUNDS = 0.1, 3
# A runner that is this many times slower than its team's best gets no further turn.
HOPELESS = 2


@dataclass
class Runner:
    """A way that is loaded in a process."""

    process: Process
    slot: int
    way: str
    team: str | int  # Only a team's fastest runner is of interest.
    samples: list[float] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return median(self.samples)


def take_turns(runners: Sequence[Runner], seconds: float) -> None:
    """Give each runner about so many seconds of samples, and unload them all."""
    running = runners
    for turn, part in product(range(ROUNDS), range(PARTS)):
        for runner in running:
            length = _burst_seconds(runner.samples, turn, part, seconds / ROUNDS)
            if length is not None:
                runner.samples += runner.process.run(timing.burst, runner.slot, runner.way, length)
        running = _without_hopeless(running)
    for process in {runner.process for runner in runners}:
        process.run(timing.unload)


def _burst_seconds(times: list[float], turn: int, part: int, turn_seconds: float) -> float | None:
    """Return how long a way with these samples runs in a part of a turn, or None to sit out."""
    if not times:
        return turn_seconds
    if min(times) * QUICK_CALLS * PARTS < turn_seconds:
        return turn_seconds / PARTS if turn else None
    takes_turn = part == 0 and (turn < SLOW_ROUNDS or min(times) < SLOW_CALL)
    return turn_seconds if takes_turn else None


def _without_hopeless(runners: Sequence[Runner]) -> list[Runner]:
    # By each runner's best sample, which noise cannot spoil as it can the median of one turn.
    slowest_first = sorted(runners, key=lambda runner: -min(runner.samples))
    best = {runner.team: min(runner.samples) for runner in slowest_first}
    return [runner for runner in runners if min(runner.samples) <= HOPELESS * best[runner.team]]
