"""A kernel that routes tokens to experts, 32 at a time, first by group and then within groups.

The last tile overhangs the batch, so only its valid rows are computed and written.
"""

# mypy: disable-error-code="valid-type"
import numpy as np
from numpy.typing import NDArray

import pypto
from pypto import DT_FP32, DT_INT32, DYNAMIC

EXPERTS, GROUPS, KEPT_GROUPS, K = 256, 8, 4, 8
PER_GROUP, TILE = EXPERTS // GROUPS, 32


@pypto.frontend.jit
def route(
    logits: pypto.Tensor([DYNAMIC, EXPERTS], DT_FP32),
    bias: pypto.Tensor([EXPERTS], DT_FP32),
    weights: pypto.Tensor([DYNAMIC, K], DT_FP32),
    experts: pypto.Tensor([DYNAMIC, K], DT_INT32),
) -> None:
    tokens = logits.shape[0]
    for first in pypto.loop(0, tokens, TILE, name="tiles"):
        rows = pypto.min(tokens - first, TILE)
        pypto.set_vec_tile_shapes(TILE, EXPERTS)
        scores = pypto.sigmoid(logits[first : first + TILE])
        grouped = pypto.reshape(
            scores + bias, [TILE, GROUPS, PER_GROUP], valid_shape=[rows, GROUPS, PER_GROUP]
        )

        # A group is as good as its two best experts together.
        pypto.set_vec_tile_shapes(TILE, GROUPS, PER_GROUP)
        merit = pypto.sum(pypto.topk(grouped, 2).values, -1)
        pypto.set_vec_tile_shapes(TILE, GROUPS)
        dropped = pypto.full([TILE, GROUPS], 1.0, DT_FP32, valid_shape=[rows, GROUPS])
        pypto.scatter_(dropped, 1, pypto.topk(merit, KEPT_GROUPS).indices, 0.0)
        allowed = pypto.where(pypto.unsqueeze(pypto.logical_not(dropped), -1), grouped, -np.inf)

        pypto.set_vec_tile_shapes(TILE, EXPERTS)
        flat = pypto.reshape(allowed, [TILE, EXPERTS], valid_shape=[rows, EXPERTS])
        _, chosen = pypto.topk(flat, K)
        shares = pypto.gather(scores, 1, chosen)
        weights[first:, 0:] = shares / pypto.sum(shares, -1, True)
        experts[first:, 0:] = chosen


def reference(
    logits: NDArray[np.float32], bias: NDArray[np.float32]
) -> tuple[NDArray[np.float32], NDArray[np.intp]]:
    scores = 1 / (1 + np.exp(-logits))
    grouped = (scores + bias).reshape(-1, GROUPS, PER_GROUP)
    merit = np.sort(grouped)[..., -2:].sum(-1)
    place = np.argsort(np.argsort(-merit, kind="stable"))
    grouped[place >= KEPT_GROUPS] = -np.inf
    chosen = np.argsort(-grouped.reshape(-1, EXPERTS), kind="stable")[:, :K]
    shares = np.take_along_axis(scores, chosen, 1)
    return shares / shares.sum(-1, keepdims=True), chosen


def check(tokens: int) -> None:
    random = np.random.default_rng(tokens)
    logits = random.standard_normal((tokens, EXPERTS), np.float32)
    bias = random.normal(0, 0.1, EXPERTS).astype(np.float32)
    weights, experts = np.empty((tokens, K), np.float32), np.empty((tokens, K), np.int32)
    route(logits, bias, weights, experts)
    expected_weights, expected_experts = reference(logits, bias)
    np.testing.assert_array_equal(experts, expected_experts)
    np.testing.assert_allclose(weights, expected_weights, rtol=1e-6)


if __name__ == "__main__":
    check(1000)
    print("The experts and weights of 1,000 tokens match NumPy's.")
