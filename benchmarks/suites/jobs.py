"""Whole jobs.

Each job on torch tensors, beside the call that bounds it or the code that it replaces. Logits are
normal: peaked ones with a deviation of 3, flat ones of 0.01. The segments' lengths follow a Pareto
law, and their rival has as many rows and values. The last row is Go's `BenchmarkSlices`.
"""

from __future__ import annotations

import re
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..check import WrongAnswer
from ..contender import Call
from ..harness import Harness
from ..peers import as_torch
from ..report import Report, at_least, at_most, micros, ratio
from ..timing import Setup

_VOCABULARY, _SEGMENTS, _BLOCKS = 128_256, 20_000, 100
_DEVIATIONS = {"peaked": 3.0, "flat": 0.01, "constant": 0.0}


class _Target(NamedTuple):
    rival: str
    bound: float
    is_speed_up: bool = False


class _Race(NamedTuple):
    name: str
    target: _Target
    setups: tuple[Setup, Setup] | None  # Ours and the rival's, unless Go times them.


def _host() -> Any:
    import pypto

    return pypto.host


def _normal(*shape: int, deviation: float = 1.0, seed: int = 0) -> Any:
    return as_torch(np.random.default_rng(seed).standard_normal(shape, np.float32) * deviation)


def _demand(holds: object, job: str) -> None:
    if not holds:
        raise WrongAnswer(f"{job} differs from torch")


def _logits(rows: int, pattern: str) -> Any:
    return _normal(rows, _VOCABULARY, deviation=_DEVIATIONS[pattern])


def _sample(rows: int, pattern: str, settings: dict[str, float]) -> Call:
    logits = _logits(rows, pattern)
    indices, logprobs = _host().sample(logits[0], **settings)
    ranked, order = logits[0].double().sort(descending=True, stable=True)
    kept = ranked[: settings.get("top_k")].softmax(-1)
    kept = kept[kept.cumsum(-1) - kept < settings.get("top_p", 2)]
    kept = kept[kept >= settings.get("min_p", 0) * kept[0]]
    wanted = (kept / kept.sum())[order[: len(kept)] == indices].log()
    _demand(len(wanted) == 1 and abs(wanted - logprobs) < 1e-3, "sample")
    return partial(_host().sample, logits, **settings)


def _topk_of_logits(rows: int, pattern: str) -> Call:
    return partial(_host().topk, _logits(rows, pattern), 50)


def _softmax(rows: int, pattern: str) -> Call:
    return partial(_logits(rows, pattern).softmax, -1)


def _eager_router(logits: Any, bias: Any) -> tuple[Any, Any]:
    scores = logits.sigmoid()
    choice = (scores + bias).view(-1, 8, 32)
    groups = choice.topk(2).values.sum(-1).topk(4, sorted=False).indices
    dropped = groups.new_ones(len(logits), 8, dtype=bool).scatter_(-1, groups, False)
    experts = choice.masked_fill(dropped[..., None], -np.inf).view(-1, 256).topk(8).indices
    weights = scores.gather(-1, experts)
    return weights / weights.sum(-1, keepdim=True) * 2.5, experts


def _our_router(logits: Any, bias: Any) -> Any:
    import pypto

    return pypto.host.route(
        logits, 8, score="sigmoid", bias=bias, groups=8, keep_groups=4, scale=2.5
    )


def _route(router: Callable[[Any, Any], Any], tokens: int) -> list[Call]:
    bias = _normal(256, deviation=0.05)
    inputs = [_normal(tokens, 256, seed=seed) for seed in range(1, 17 if tokens == 1 else 2)]
    agreeing = router(inputs[0], bias)[1] == _eager_router(inputs[0], bias)[1]
    _demand(agreeing.float().mean() > 0.999, "route")  # Near ties may round either way.
    return [partial(router, logits, bias) for logits in inputs]


def _offsets(mean: int) -> Any:
    shares = np.r_[0, np.random.default_rng(0).pareto(1.1, _SEGMENTS).cumsum()]
    return as_torch((shares / shares[-1] * mean * _SEGMENTS).astype(np.int64))


def _segments(mean: int, k: int) -> Call:
    values, offsets = _normal(mean * _SEGMENTS), _offsets(mean)
    best = _host().segment_topk(values, offsets, k).values
    for segment, row in zip(values.split(offsets.diff().tolist())[::50], best[::50], strict=True):
        _demand(segment.topk(min(k, len(segment))).values.equal(row[: len(segment)]), "segments")
    return partial(_host().segment_topk, values, offsets, k)


def _topk(rows: int, length: int, k: int) -> Call:
    return partial(_host().topk, _normal(rows, length), k)


def _running(rows: int, length: int, k: int, are_slices: bool) -> Call:
    scores = _normal(rows, length)
    blocks = scores.chunk(_BLOCKS, 1)
    if not are_slices:  # In one NumPy array, whose pages are as large as the rival's.
        blocks = as_torch(np.stack(blocks)).unbind()

    def stream() -> Any:
        best = _host().RunningTopK(k)
        for block in blocks:
            best.update(block)
        return best.result()

    _demand(stream().values.equal(scores.topk(k).values), "RunningTopK")
    return stream


def _sampling_races() -> list[_Race]:
    bounded, open_ended = _Target("host.topk", 1.5), _Target("torch.softmax", 2)
    choices: list[tuple[str, dict[str, float]]] = [
        ("peaked", {"top_k": 50, "top_p": 0.9}),
        ("peaked", {}),
        ("peaked", {"min_p": 0.05}),
        *((pattern, {"top_p": 0.9}) for pattern in _DEVIATIONS),
    ]
    races = []
    for pattern, settings in choices:
        target, rival = (
            (bounded, _topk_of_logits) if "top_k" in settings else (open_ended, _softmax)
        )
        for rows in (1, 64):
            words = [f"{name}={value}" for name, value in settings.items()]
            name = " ".join([f"sample {rows}x{_VOCABULARY}", pattern, *words])
            setups = partial(_sample, rows, pattern, settings), partial(rival, rows, pattern)
            races.append(_Race(name, target, setups))
    return races


_RACES = [
    *_sampling_races(),
    *(
        _Race(
            f"route {tokens}x256 DeepSeek-V3",
            _Target("eager torch", gain, is_speed_up=True),
            (partial(_route, _our_router, tokens), partial(_route, _eager_router, tokens)),
        )
        for tokens, gain in ((1, 5), (2048, 10))
    ),
    *(
        _Race(
            f"segment_topk {_SEGMENTS} segments, mean {mean}, k={k}",
            _Target("host.topk", 3),
            (partial(_segments, mean, k), partial(_topk, _SEGMENTS, mean, k)),
        )
        for mean, k in ((50, 5), (200, 10))
    ),
    *(
        _Race(
            f"RunningTopK {rows}x{length} k={k}, {_BLOCKS} {'slices' if are_slices else 'blocks'}",
            _Target("host.topk", 1.3),
            (partial(_running, rows, length, k, are_slices), partial(_topk, rows, length, k)),
        )
        for rows, length, k in ((64, 1_000_000, 100), (256, 200_000, 10))
        for are_slices in (False, True)
    ),
    _Race("LargestInto 256 k=8", _Target("container/heap", 1, is_speed_up=True), None),
]


def _times_in_go() -> tuple[float, float]:
    command = [
        "go",
        "test",
        "./pkg/topk",
        "-run=NONE",
        "-bench=Slices",
        "-benchtime=0.1s",
        "-count=5",
    ]
    printed = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    ours, theirs = (
        np.median([float(ns) for ns in re.findall(rf"/{name}\S*\s+\d+\s+(\S+) ns/op", printed)])
        for name in ("LargestInto", "heap")
    )
    return float(ours) * 1e-9, float(theirs) * 1e-9


def run(harness: Harness) -> Report:
    rows = []
    figures: dict[tuple[str, _Target], dict[str, float]] = {}
    for name, target, setups in harness.each(_RACES):
        if setups is None:
            ours, theirs = _times_in_go()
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
