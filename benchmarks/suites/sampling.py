"""Sampling and routing.

Each job on torch tensors, beside the call that bounds it or the code that it replaces. Logits are
normal: peaked ones with a deviation of 3, flat ones of 0.01. The warpers are transformers' own.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from ..contender import Call
from ..harness import Harness
from ..report import Report
from ..timing import Setup
from ._races import Race, Target, demand, host, normal, run_races

_VOCABULARY = 128_256
_DEVIATIONS = {"peaked": 3.0, "flat": 0.01, "constant": 0.0}


def _logits(rows: int, pattern: str) -> Any:
    return normal(rows, _VOCABULARY, deviation=_DEVIATIONS[pattern])


def _sample(rows: int, pattern: str, settings: dict[str, float]) -> Call:
    logits = _logits(rows, pattern)
    indices, logprobs = host().sample(logits[0], **settings)
    ranked, order = logits[0].double().sort(descending=True, stable=True)
    kept = ranked[: settings.get("top_k")].softmax(-1)
    kept = kept[kept.cumsum(-1) - kept < settings.get("top_p", 2)]
    kept = kept[kept >= settings.get("min_p", 0) * kept[0]]
    wanted = (kept / kept.sum())[order[: len(kept)] == indices].log()
    demand(len(wanted) == 1 and abs(wanted - logprobs) < 1e-3, "sample")
    return partial(host().sample, logits, **settings)


def _topk_of_logits(rows: int, pattern: str) -> Call:
    return partial(host().topk, _logits(rows, pattern), 50)


def _softmax(rows: int, pattern: str) -> Call:
    return partial(_logits(rows, pattern).softmax, -1)


def _top_logprobs(rows: int, k: int, ours: bool) -> Call:
    logits = _logits(rows, "peaked")

    def stock() -> Any:
        return logits.log_softmax(-1).topk(k)

    demand(host().top_logprobs(logits, k).logprobs.allclose(stock().values, 0, 1e-4), "logprobs")
    return partial(host().top_logprobs, logits, k) if ours else stock


def _filter(rows: int, pattern: str, settings: dict[str, Any], ours: bool) -> Call:
    import transformers

    kinds: dict[str, Any] = {
        "temperature": transformers.TemperatureLogitsWarper,
        "top_k": transformers.TopKLogitsWarper,
        "top_p": transformers.TopPLogitsWarper,
    }
    warpers = [kinds[name](value) for name, value in settings.items()]
    logits, filtering = _logits(rows, pattern), host().LogitsFilter(**settings)

    def stock() -> Any:
        return reduce(lambda scores, warper: warper(None, scores), warpers, logits)

    disputed = (filtering(None, logits) != stock()).sum(-1)
    demand(disputed.max() <= 5, "LogitsFilter")  # The token at a cut may fall either way.
    return partial(filtering, None, logits) if ours else stock


def _greedy(way: str) -> Call:
    logits = normal(30_000, 12)
    demand(host().sample(logits, temperature=0).indices.equal(logits.argmax(-1)), "sample")
    if way == "sample":
        return partial(host().sample, logits, temperature=0)
    return partial((logits.numpy() if way == "NumPy" else logits).argmax, -1)


def _on_one_thread(setup: Callable[..., Call], *arguments: Any) -> Call:
    """Set up a call, and hold its process to one thread from now on."""
    import torch

    import pypto

    torch.set_num_threads(1)
    pypto.set_num_threads(1)
    return setup(*arguments)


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
    bias = normal(256, deviation=0.05)
    inputs = [normal(tokens, 256, seed=seed) for seed in range(1, 17 if tokens == 1 else 2)]
    agreeing = router(inputs[0], bias)[1] == _eager_router(inputs[0], bias)[1]
    demand(agreeing.float().mean() > 0.999, "route")  # Near ties may round either way.
    return [partial(router, logits, bias) for logits in inputs]


def _name(job: str, rows: int, pattern: str, settings: dict[str, Any]) -> str:
    words = [f"{name}={value}" for name, value in settings.items()]
    return " ".join([f"{job} {rows}x{_VOCABULARY}", pattern, *words])


def _both(setup: Callable[..., Call], *arguments: Any) -> tuple[Setup, Setup]:
    return partial(setup, *arguments, True), partial(setup, *arguments, False)


def _sampling_races() -> list[Race]:
    bounded, open_ended = Target("host.topk", 1.5), Target("torch.softmax", 2)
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
            setups = partial(_sample, rows, pattern, settings), partial(rival, rows, pattern)
            races.append(Race(_name("sample", rows, pattern, settings), target, setups))
    return races


_RACES = [
    *(
        Race(
            _name("LogitsFilter", rows, pattern, settings),
            Target("the warpers", 10, is_speed_up=True),
            _both(_filter, rows, pattern, settings),
        )
        for pattern, settings in (
            ("peaked", {"top_p": 0.9}),
            ("flat", {"top_p": 0.9}),
            ("peaked", {"temperature": 0.8, "top_k": 50, "top_p": 0.9}),
        )
        for rows in (1, 8)
    ),
    *(
        Race(
            _name("top_logprobs", rows, "peaked", {"k": k}),
            Target("log_softmax, topk", 2.5, is_speed_up=True),
            _both(_top_logprobs, rows, k),
        )
        for rows in (1, 64)
        for k in (5, 20)
    ),
    *_sampling_races(),
    *(
        Race(
            f"route {tokens}x256 DeepSeek-V3",
            Target("eager torch", gain, is_speed_up=True),
            (partial(_route, _our_router, tokens), partial(_route, _eager_router, tokens)),
        )
        for tokens, gain in ((1, 5), (2048, 10))
    ),
    # These come last, since the processes keep their one thread.
    *(
        Race(
            _name("sample", 1, "peaked", {"top_k": k}) + ", one thread",
            Target("no top_k", 3),
            (
                partial(_on_one_thread, _sample, 1, "peaked", {"top_k": k}),
                partial(_on_one_thread, _sample, 1, "peaked", {}),
            ),
        )
        for k in (20_000, 100_000)
    ),
    *(
        Race(
            f"sample 30000x12 temperature=0, one thread, beside {peer}",
            Target(f"{peer}'s argmax", 1.5),
            (partial(_on_one_thread, _greedy, "sample"), partial(_on_one_thread, _greedy, peer)),
        )
        for peer in ("NumPy", "torch")
    ),
]


def run(harness: Harness) -> Report:
    return run_races(harness, _RACES)
