"""Route tokens to experts in two steps, as grouped mixture-of-experts models do.

Each group of experts is scored by its two best. Only the best groups stay in the running, and
each token goes to the best experts among them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import pypto

TOKENS, EXPERTS, GROUPS = 512, 256, 8
GROUPS_KEPT, EXPERTS_KEPT = 4, 8

Array = NDArray[Any]
TopK = Callable[[Array, int], pypto.TopKResult[Any]]


def route(scores: Array, topk: TopK) -> tuple[Array, Array]:
    """Return each token's experts, and their weights."""
    grouped = scores.reshape(TOKENS, GROUPS, -1)
    group_scores = np.asarray(topk(grouped, 2).values).sum(-1)
    groups = np.asarray(topk(group_scores, GROUPS_KEPT).indices)

    kept = np.zeros((TOKENS, GROUPS), bool)
    np.put_along_axis(kept, groups, True, -1)
    candidates = np.where(kept[..., None], grouped, -np.inf).reshape(TOKENS, EXPERTS)

    best, experts = map(np.asarray, topk(candidates, EXPERTS_KEPT))
    return experts, best / best.sum(-1, keepdims=True)


def main() -> None:
    logits = np.random.default_rng(0).standard_normal((TOKENS, EXPERTS), np.float32)
    scores = 1 / (1 + np.exp(-logits))
    experts, weights = route(scores, pypto.topk)

    expected_experts, expected_weights = route(scores, pypto.testing.reference_topk)
    np.testing.assert_array_equal(experts, expected_experts)
    np.testing.assert_array_equal(weights, expected_weights)
    assert all(len(set(row // (EXPERTS // GROUPS))) <= GROUPS_KEPT for row in experts)

    load = np.bincount(experts.ravel(), minlength=EXPERTS)
    print(f"Token 0 goes to the experts {experts[0].tolist()}.")
    print(f"Each expert gets {load.min()} to {load.max()} tokens. The routes match the reference.")


if __name__ == "__main__":
    main()
