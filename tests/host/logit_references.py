"""Sampling and routing in plain float64 and full sorts, one row at a time, and cases for them."""

import numpy as np
from host_cases import FLOATS
from hypothesis import strategies as st

SETTINGS = [
    {},
    {"temperature": 0.3},
    {"top_k": 50},
    {"top_k": 50, "top_p": 0.9, "temperature": 0.8},
    {"top_k": 3000, "top_p": 0.7, "min_p": 0.001},
    {"top_p": 0.9},
    {"top_p": 0.05},
    {"top_p": 0.999, "temperature": 1.3},
    {"min_p": 0.05},
    {"top_p": 0.95, "min_p": 0.2},
]
PATTERNS = {
    "peaked": lambda random, n: random.normal(0, 4, n),
    "flat": lambda random, n: random.normal(10, 0.01, n),
    "constant": lambda random, n: np.full(n, -3.0),
    "levels": lambda random, n: random.integers(0, 3, n) / 4,
    "ascending": lambda random, n: np.linspace(-5, 5, n),
    "masked": lambda random, n: np.where(
        random.permutation(n) % 50, -np.inf, random.normal(size=n)
    ),
}


@st.composite
def filtered_rows(draw):
    """Return a row of logits and its filters, at any scale that the dtype can hold."""
    random, dtype = (
        np.random.default_rng(draw(st.integers(0, 2**32))),
        draw(st.sampled_from(FLOATS)),
    )
    length = draw(st.sampled_from([1, 2, 13, 100, 700, 3000]))
    row = PATTERNS[draw(st.sampled_from(sorted(PATTERNS)))](random, length)
    widest = {"float16": 1e3, "float64": 1e306}.get(str(dtype), 1e37)
    scale = draw(st.sampled_from([1, 1, 1, widest, 1e-2 / widest]))
    temperature = draw(st.sampled_from([1, 0.7, 0.1, 5])) * scale
    filters = {
        "temperature": draw(st.sampled_from([temperature] * 6 + [0, 1e-100, 1e100])),
        "top_k": draw(st.sampled_from([None, 0, -1, 1, 5, length // 2 + 1, length + 1])),
        "top_p": draw(st.sampled_from([None, 0, 0.1234, 0.8765, 0.9876, 1])),
        "min_p": draw(st.sampled_from([None, 0, 0.01, 0.3, 1e-50])),
    }
    return (row * scale).astype(dtype), filters


def best_first(scores):
    return np.argsort(-scores, kind="stable")


def powers(row, temperature):
    """Return (row - max) / temperature, which overflows only where the true value does."""
    row = row.astype(np.float64)
    with np.errstate(over="ignore"):
        gaps = row - row.max()
        halved = (row / 2 - row.max() / 2) / (temperature or 1) * 2
        return np.where(np.isinf(gaps), halved, gaps / (temperature or 1))


def kept_tokens(row, temperature=1.0, top_k=None, top_p=None, min_p=None, min_keep=1):
    """Return the tokens that the filters keep, best first."""
    ranked = best_first(row.astype(np.float64))[: np.isfinite(row.astype(np.float64)).sum()]
    logs = powers(row, temperature)[ranked]
    count = 1 if temperature == 0 else len(ranked) if top_k in (None, 0, -1) else top_k
    if top_p is not None and top_p < 1:
        sums = np.exp(logs[:count]).cumsum()
        count = np.searchsorted(sums, top_p * sums[-1]) + 1
    if min_p:
        count = min(count, (logs >= np.log(min_p)).sum())
    return ranked[: max(count, min_keep)]


def distribution(row, temperature=1.0, **filters):
    """Return the probability with which each token of a row is drawn."""
    kept, weights = kept_tokens(row, temperature, **filters), np.zeros(len(row))
    weights[kept] = np.exp(powers(row, temperature)[kept])
    return weights / weights.sum()


def assert_kept(row, filtered, *, top_p=None, min_p=None, slack=1e-5, **settings):
    """Demand some of the best tokens, as many as top_p and min_p keep if moved by at most slack."""
    fewest, most = (
        kept_tokens(
            row,
            top_p=top_p if top_p in (None, 1) else top_p + shift,
            min_p=min_p and min(min_p * (1 - shift), 1),
            **settings,
        )
        for shift in (-slack, slack)
    )
    kept = np.flatnonzero(filtered != -np.inf)
    assert len(fewest) <= len(kept) <= len(most)
    assert np.array_equal(kept, np.sort(most[: len(kept)]))
    return kept


def assert_drawn(row, uniform, index, logprob, *, top_p=None, slack=1e-5, **settings):
    """Demand the draw of the reference, with top_p and the uniform each moved by at most slack."""

    def fits(top_p):
        probabilities = distribution(row, top_p=top_p, **settings)
        before, own = probabilities[:index].sum(), probabilities[index]
        return (
            own > 0
            and before - slack <= uniform <= before + own + slack
            and np.isclose(logprob, np.log(own), rtol=slack, atol=slack)
        )

    shifts = [0] if top_p in (None, 1) else [0, *np.linspace(-slack, slack, 9)]
    assert any(fits(top_p and top_p + shift) for shift in shifts), (uniform, index, logprob)


def routed(
    logits,
    k,
    score="softmax",
    bias=None,
    groups=1,
    keep_groups=None,
    group_top=2,
    normalize=True,
    scale=1.0,
):
    """Return the weights and the experts of each row of a matrix."""
    all_weights, all_experts = [], []
    for row in logits.astype(np.float64):
        logs = row - np.logaddexp.reduce(row) if score == "softmax" else -np.logaddexp(0, -row)
        scores = np.exp(logs)
        biased = scores if bias is None else scores + np.asarray(bias, np.float64)
        allowed = np.arange(len(row)).reshape(groups, -1)
        if keep_groups is not None:
            merits = np.sort(biased[allowed])[:, -group_top:].sum(-1)
            allowed = allowed[np.sort(best_first(merits)[:keep_groups])]
        choice = row if bias is None else np.where(row == -np.inf, row, biased)
        experts = allowed.ravel()[best_first(choice[allowed.ravel()])[:k]]
        total = np.logaddexp.reduce(logs[experts]) if normalize else 0
        all_weights.append(np.exp(logs[experts] - (total if total > -np.inf else 0)) * scale)
        all_experts.append(experts)
    return np.array(all_weights), np.array(all_experts)
