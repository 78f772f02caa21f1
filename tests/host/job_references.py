"""The whole jobs in plain float64 and full sorts, one row at a time."""

import numpy as np
from host_cases import extremes

from pypto.testing import reference_topk


def best_first(scores):
    return np.argsort(-scores, kind="stable")


def distribution(row, temperature=1.0, top_k=None, top_p=None, min_p=None):
    """Return the probability with which each token of a row is drawn."""
    row = row.astype(np.float64)
    kept = best_first(row)[: 1 if temperature == 0 else top_k]
    weights = np.exp((row[kept] - row.max()) / (temperature or 1))
    if top_p is not None and top_p < 1:
        count = np.searchsorted(weights.cumsum(), top_p * weights.sum()) + 1
        kept, weights = kept[:count], weights[:count]
    if min_p is not None:
        kept, weights = kept[weights >= min_p], weights[weights >= min_p]
    probabilities = np.zeros(len(row))
    probabilities[kept] = weights / weights.sum()
    return probabilities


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
        if score == "softmax":
            scores = np.exp(row - row.max()) / np.exp(row - row.max()).sum()
        else:
            scores = np.exp(-np.logaddexp(0, -row))
        choice = scores if bias is None else scores + np.asarray(bias, np.float64)
        allowed = np.arange(len(row)).reshape(groups, -1)
        if keep_groups is not None:
            merits = np.sort(choice[allowed])[:, -group_top:].sum(-1)
            allowed = allowed[np.sort(best_first(merits)[:keep_groups])]
        experts = allowed.ravel()[best_first(choice[allowed.ravel()])[:k]]
        all_weights.append(scores[experts] / (scores[experts].sum() if normalize else 1) * scale)
        all_experts.append(experts)
    return np.array(all_weights), np.array(all_experts)


def best_among(rows_and_ids, dtype, k, largest=True, nan="largest"):
    """Return the filled-up top-k of each pair of values and their ascending ids."""
    values = np.full((len(rows_and_ids), k), extremes(dtype)[not largest], dtype)
    indices = np.full(values.shape, -1, np.int64)
    for i, (row, ids) in enumerate(rows_and_ids):
        best = reference_topk(row, min(k, len(row)), largest=largest, nan=nan).indices
        values[i, : len(best)], indices[i, : len(best)] = row[best], ids[best]
    return values, indices


def tied_values(random, dtype, shape):
    """Return few distinct values, among them the extremes, NaNs and both zeros."""
    floats = [np.nan, -np.nan, -0.0] if dtype.kind not in "iub" else []
    return random.choice(np.array([*extremes(dtype), *range(12), *floats], dtype), shape)
