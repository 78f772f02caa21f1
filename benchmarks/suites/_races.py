"""Races of one job against one rival, on torch tensors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..check import WrongAnswer
from ..harness import Harness
from ..peers import as_torch
from ..report import Report, at_least, at_most, micros, ratio
from ..timing import Setup


class Target(NamedTuple):
    rival: str
    bound: float
    is_speed_up: bool = False


class Race(NamedTuple):
    name: str
    target: Target
    # Ours and the rival's, or a function that times the two itself.
    setups: tuple[Setup, Setup] | Callable[[], tuple[float, float]]


def host() -> Any:
    import pypto

    return pypto.host


def normal(*shape: int, deviation: float = 1.0, seed: int = 0) -> Any:
    return as_torch(np.random.default_rng(seed).standard_normal(shape, np.float32) * deviation)


def demand(holds: object, job: str) -> None:
    if not holds:
        raise WrongAnswer(f"{job} differs from torch")


def run_races(harness: Harness, races: Sequence[Race]) -> Report:
    rows = []
    figures: dict[tuple[str, Target], dict[str, float]] = {}
    for name, target, setups in harness.each(races):
        if callable(setups):
            ours, theirs = setups()
        else:
            labelled = dict(zip(("pypto", "rival"), setups, strict=True))
            ours, theirs = harness.race_calls(name, labelled, seconds=0.25).values()
        figure = theirs / ours if target.is_speed_up else ours / theirs
        figures.setdefault((name.split()[0], target), {})[name] = figure
        rows.append(
            {
                "Case": name,
                "Ours µs": micros(ours),
                "Against": target.rival,
                "Its µs": micros(theirs),
                "Ours / its": ratio(ours / theirs),
            }
        )
    verdicts = []
    for (job, target), by_case in figures.items():
        if target.is_speed_up:
            verdicts += at_least(f"Speed-up of {job} over {target.rival}", target.bound, by_case)
        else:
            verdicts += at_most(f"Time of {job} / {target.rival}", target.bound, by_case)
    return Report(rows, verdicts)
