"""Kernels.

A `jit` kernel that routes one token at a time among 160 experts, in about 21 tiny operations a
token, against the same steps on NumPy vectors. Nearly all of its time is the front end's overhead.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

import pypto

from ..check import WrongAnswer
from ..contender import Call
from ..data import Array
from ..harness import Harness
from ..report import Report, Row, at_most, micros, ratio

_EXPERTS, _K, _TOKENS = 160, 8, 1026
# The number of groups, and how many of them a token may use.
_CASES = {"1,026 tokens, 1 group": (1, 1), "1,026 tokens, 4 of 8 groups": (8, 4)}


@pypto.jit
def _kernel(
    logits: pypto.Tensor[[pypto.DYNAMIC, pypto.STATIC]],  # type: ignore[type-arg, valid-type]
    bias: pypto.Tensor,
    weights: pypto.Tensor,
    experts: pypto.Tensor,
    groups: int,
    kept: int,
) -> None:
    tokens, size = logits.shape[0], _EXPERTS // groups
    for token in pypto.loop(tokens):
        rows = pypto.min(tokens - token, 1)
        pypto.set_vec_tile_shapes(1, _EXPERTS)
        row = pypto.view(logits, [1, _EXPERTS], [token, 0], valid_shape=[rows, _EXPERTS])
        scores = pypto.sigmoid(pypto.cast(row, pypto.DT_FP32))
        biased = pypto.add(scores, pypto.cast(bias, pypto.DT_FP32))
        grouped = pypto.reshape(biased, [1, groups, size], valid_shape=[rows, groups, size])
        pypto.set_vec_tile_shapes(1, groups, size)
        merit = pypto.amax(grouped, -1, False)
        pypto.set_vec_tile_shapes(1, groups)
        _, best_groups = pypto.topk(merit, kept, -1, True)
        mask = pypto.full([1, groups], 0.0, pypto.DT_FP32, valid_shape=[rows, groups])
        mask = pypto.unsqueeze(pypto.scatter_(mask, 1, best_groups, 1.0), -1)
        pypto.set_vec_tile_shapes(1, groups, size)
        mask = pypto.expand_clone(mask, [1, groups, size], valid_shape=[rows, groups, size])
        mask = pypto.reshape(mask, [1, _EXPERTS], valid_shape=[rows, _EXPERTS])
        pypto.set_vec_tile_shapes(1, _EXPERTS)
        _, chosen = pypto.topk(pypto.where(pypto.logical_not(mask), 0.0, biased), _K, -1, True)
        shares = pypto.gather(scores, 1, chosen)
        pypto.set_vec_tile_shapes(1, _K)
        weights[token:, 0:] = pypto.div(shares, pypto.sum(shares, -1, True))
        experts[token:, 0:] = chosen


def _in_numpy(
    logits: Array, bias: Array, weights: Array, experts: Array, groups: int, kept: int
) -> None:
    size = _EXPERTS // groups
    for token in range(len(logits)):
        scores = 1 / (1 + np.exp(-logits[token]))
        biased = scores + bias[0].astype(np.float32)
        merit = biased.reshape(groups, size).max(-1)
        mask = np.zeros(groups, np.float32)
        mask[np.argsort(-merit, kind="stable")[:kept]] = 1
        allowed = np.where(np.logical_not(mask.repeat(size)), np.float32(0), biased)
        chosen = np.argsort(-allowed, kind="stable")[:_K]
        shares = scores[chosen]
        weights[token] = shares / shares.sum()
        experts[token] = chosen


def _routing(route: Callable[..., None], groups: int, kept: int) -> Call:
    random = np.random.default_rng(0)
    logits = random.standard_normal((_TOKENS, _EXPERTS), np.float32)
    bias = random.random((1, _EXPERTS)).astype(np.float16)
    weights, experts = np.zeros((2, _TOKENS, _K), np.float32), np.zeros((2, _TOKENS, _K), np.int32)
    _kernel(logits, bias, weights[0], experts[0], groups, kept)
    _in_numpy(logits, bias, weights[1], experts[1], groups, kept)
    if not (np.array_equal(experts[0], experts[1]) and np.allclose(weights[0], weights[1])):
        raise WrongAnswer("the kernel and NumPy route differently")
    return partial(route, logits, bias, weights[0], experts[0], groups, kept)


def run(harness: Harness) -> Report:
    rows: list[Row] = []
    slowdowns = {}
    for name in harness.each(_CASES):
        routes = {"pypto": _kernel, "numpy": _in_numpy}
        setups = {label: partial(_routing, route, *_CASES[name]) for label, route in routes.items()}
        times = harness.race_calls(name, setups, seconds=1)
        slowdowns[name] = times["pypto"] / times["numpy"]
        rows.append(
            {
                "Case": name,
                "Kernel µs": micros(times["pypto"]),
                "NumPy µs": micros(times["numpy"]),
                "Kernel / NumPy": ratio(slowdowns[name]),
            }
        )
    return Report(rows, at_most("The kernel's time over NumPy's", 5, slowdowns))
