"""Masks, cuts, groups and streams.

Each job on NumPy arrays, beside the code that it replaces or the call that bounds it. Values are
normal unless a row says otherwise. A mask keeps half of the weights. Groups have float64 values and
random codes, or sorted ones, and polars returns the values without their rows.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..check import WrongAnswer
from ..contender import Call
from ..harness import Harness
from ..peers import as_torch
from ..report import Report, at_least, micros, ratio

_WEIGHTS, _VALUES, _ROWS = 12_000_000, 5_000_000, 1_000_000


class _Race(NamedTuple):
    name: str
    rival: str
    least_speed_up: float
    setup: Callable[[bool], Call]  # Takes whether to give our call, or the rival's.


def _host() -> Any:
    import pypto

    return pypto.host


def _normal(*shape: int) -> Any:
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def _demand(got: Any, wanted: Any, job: str) -> None:
    if not np.array_equal(got, wanted):
        raise WrongAnswer(f"{job} differs from its rival")


def _mask(magnitude: bool, ours: bool) -> Call:
    x, k = _normal(_WEIGHTS), _WEIGHTS // 2

    def by_partition() -> Any:
        ranked = np.abs(x) if magnitude else x
        return ranked >= np.partition(ranked, -k)[-k]

    if not ours:
        return by_partition
    call = partial(_host().topk_mask, x, k, magnitude=magnitude)
    _demand(np.count_nonzero(call() & by_partition()), k, "topk_mask")
    return call


def _two_of_four(ours: bool) -> Call:
    x = _normal(_WEIGHTS // 4, 4)
    mask, topk = partial(_host().topk_mask, x, 2), partial(_host().topk, x, 2)
    _demand(np.sort(x[mask()].reshape(-1, 2)), topk().values[:, ::-1], "topk_mask")
    return mask if ours else topk


def _kth(k: int, ours: bool) -> Call:
    x = _normal(_VALUES)
    _demand(_host().kthvalue(x, k).values, np.partition(x, k - 1)[k - 1], "kthvalue")
    return partial(_host().kthvalue, x, k) if ours else partial(np.partition, x, k - 1)


def _groups(count: int, k: int, pattern: str, ours: bool) -> Call:
    import polars as pl

    random = np.random.default_rng(0)
    values, codes = random.standard_normal(_ROWS), random.integers(count, size=_ROWS)
    values = np.sort(values) if "rising" in pattern else values
    codes = np.sort(codes) if "sorted" in pattern else codes
    frame = pl.DataFrame({"code": codes, "value": values})
    frame = frame.set_sorted("code") if "sorted" in pattern else frame

    def by_polars() -> Any:
        return frame.group_by("code").agg(pl.col("value").top_k(k))

    if not ours:
        return by_polars
    call = partial(_host().group_topk, values, codes, k)
    best, indices = call()
    wanted = np.concatenate(by_polars()["value"].to_list())
    _demand(np.sort(best[indices >= 0]), np.sort(wanted), "group_topk")
    return call


def _stream(blocks: Sequence[Any], k: int, exclude: Any = None) -> Any:
    best = _host().RunningTopK(k, exclude=exclude)
    for block in blocks:
        best.update(block)
    return best.result()


def _long_exclusion(ours: bool) -> Call:
    scores = _normal(256, 20_000)
    order = np.argsort(-scores[0], kind="stable")
    ids = np.sort(np.random.default_rng(1).permutation(20_000)[: 10_000 if ours else 1])
    call = partial(_stream, [scores], 10, (np.zeros_like(ids), ids))
    _demand(call().indices[0], order[~np.isin(order, ids)][:10], "RunningTopK")
    return call


def _rising(ours: bool) -> Call:
    import torch

    scores = np.sort(_normal(4096, 1024))
    blocks = as_torch(np.stack(np.split(scores, 32, 1))).unbind()

    def by_torch() -> Any:  # Which does not even keep the ids.
        best = blocks[0].topk(5).values
        for block in blocks[1:]:
            best = torch.cat([best, block], 1).topk(5).values
        return best

    _demand(_stream(blocks, 5).values, by_torch(), "RunningTopK")
    return partial(_stream, blocks, 5) if ours else by_torch


def _group_race(count: int, k: int, pattern: str) -> _Race:
    name = f"group_topk {_ROWS} rows, {count} groups, k={k}, {pattern}"
    least = 2 if pattern == "normal" else 1
    return _Race(name, "polars' top_k", least, partial(_groups, count, k, pattern))


_RACES = [
    _Race(f"topk_mask {_WEIGHTS}", "np.partition, >=", 5, partial(_mask, False)),
    _Race(f"topk_mask {_WEIGHTS} by magnitude", "abs, np.partition, >=", 5, partial(_mask, True)),
    _Race(f"topk_mask {_WEIGHTS // 4}x4 k=2", "host.topk", 1, _two_of_four),
    *(
        _Race(f"kthvalue {_VALUES} k={k}", "np.partition", 2, partial(_kth, k))
        for k in (_VALUES // 100, _VALUES // 2)
    ),
    *(
        _group_race(count, 5, pattern)
        for count in (100, 3000, 100_000)
        for pattern in ("normal", "rising", "sorted and rising")
    ),
    *(_group_race(3000, 100, pattern) for pattern in ("normal", "rising")),
    _Race("RunningTopK 256x20000, a row excludes 10000", "It excludes 1", 0.5, _long_exclusion),
    _Race("RunningTopK 4096x1024 k=5, rising, 32 blocks", "cat, torch.topk", 1, _rising),
]


def run(harness: Harness) -> Report:
    rows = []
    figures: dict[tuple[str, float], dict[str, float]] = {}
    for name, rival, least, setup in harness.each(_RACES):
        setups = {"pypto": partial(setup, True), "rival": partial(setup, False)}
        ours, theirs = harness.race_calls(name, setups, seconds=0.25).values()
        target = f"Speed-up of {name.split()[0]} over {rival}"
        figures.setdefault((target, least), {})[name] = theirs / ours
        rows.append(
            {
                "Case": name,
                "Ours µs": micros(ours),
                "Against": rival,
                "Its µs": micros(theirs),
                "Speed-up": ratio(theirs / ours),
            }
        )
    return Report(rows, [v for goal, cases in figures.items() for v in at_least(*goal, cases)])
