"""A kernel that scores a paged int8 key cache for sparse attention, and keeps 2,048 positions.

A position's score is the weighted sum, over the query's heads, of `relu(query . key)`, times the
key's scale. A sequence of fewer than 2,048 positions is filled up with -1.
"""

# mypy: disable-error-code="valid-type"
from typing import Any

import numpy as np
from numpy.typing import NDArray

import pypto
from pypto import DT_FP16, DT_FP32, DT_INT8, DT_INT32, DYNAMIC

HEADS, WIDTH, PAGE, K = 16, 64, 128, 2048
LONGEST = 128 * 1024
SHRINK = 2.0**-11  # Keeps the integer sums within FP16's range.


@pypto.frontend.jit
def index(
    queries: pypto.Tensor([DYNAMIC, HEADS, WIDTH], DT_INT8),
    head_weights: pypto.Tensor([DYNAMIC, HEADS], DT_FP16),
    keys: pypto.Tensor([DYNAMIC, PAGE, WIDTH], DT_INT8),
    key_scales: pypto.Tensor([DYNAMIC, PAGE], DT_FP16),
    page_table: pypto.Tensor([DYNAMIC, DYNAMIC], DT_INT32),
    lengths: pypto.Tensor([DYNAMIC], DT_INT32),
    positions: pypto.Tensor([DYNAMIC, K], DT_INT32),
) -> None:
    cube = {"relu_type": pypto.ReLuType.RELU, "scale": SHRINK}
    pypto.set_cube_tile_shapes([HEADS, HEADS], [WIDTH, WIDTH], [PAGE, PAGE])
    pypto.set_vec_tile_shapes(1, 4096)
    for row in pypto.loop(queries.shape[0], name="sequences"):
        length = lengths[row]
        scores = pypto.Tensor([1, LONGEST], DT_FP32, "scores")
        for first in pypto.loop(0, length, PAGE, name="pages"):
            page, filled = page_table[row, first / PAGE], (length - first).min(PAGE)
            block = pypto.view(keys[page], [PAGE, WIDTH], [0, 0], valid_shape=[filled, WIDTH])
            heads = pypto.matmul(queries[row], block, DT_FP16, b_trans=True, extend_params=cube)
            summed = pypto.matmul(head_weights[row : row + 1], heads, DT_FP32)
            scores[0:, first:] = summed * pypto.cast(key_scales[page], DT_FP32)

        for _ in pypto.loop(length < K, name="short"):
            positions[row:, 0:] = pypto.full([1, K], -1, DT_INT32)
            scores[0:, length:] = pypto.full([1, K], -np.inf, DT_FP32)
        known = pypto.view(scores, [1, LONGEST], [0, 0], valid_shape=[1, length.max(K)])
        best = pypto.topk(known, K).indices
        positions[row:, 0:] = pypto.view(best, [1, K], [0, 0], valid_shape=[1, length.min(K)])


def reference_scores(
    query: NDArray[Any], weights: NDArray[Any], keys: NDArray[Any], scales: NDArray[Any]
) -> NDArray[Any]:
    products = query.astype(np.int64) @ keys.astype(np.int64).T
    heads = (np.maximum(products, 0) * SHRINK).astype(np.float16)
    scores: NDArray[Any] = weights.astype(float) @ heads.astype(float) * scales
    return scores


def check(*lengths: int) -> None:
    random = np.random.default_rng(0)
    batch, most_pages = len(lengths), max(lengths) // PAGE + 1
    queries = random.integers(-128, 128, (batch, HEADS, WIDTH), np.int8)
    weights = random.standard_normal((batch, HEADS)).astype(np.float16)
    keys = random.integers(-128, 128, (batch * most_pages, PAGE, WIDTH), np.int8)
    scales = random.uniform(0.5, 1, keys.shape[:2]).astype(np.float16)
    table = random.permutation(len(keys)).astype(np.int32).reshape(batch, most_pages)
    positions = np.empty((batch, K), np.int32)
    index(queries, weights, keys, scales, table, np.array(lengths, np.int32), positions)

    for row, (length, pages) in enumerate(zip(lengths, table, strict=True)):
        own_keys, own_scales = keys[pages].reshape(-1, WIDTH), scales[pages].ravel()
        scores = reference_scores(queries[row], weights[row], own_keys, own_scales)[:length]
        kept, filling = np.split(positions[row], [length])
        assert (filling == -1).all() and (kept >= 0).all() and len(set(kept)) == len(kept)
        # Sums in FP32 may swap neighbours, so compare the scores rather than the positions.
        np.testing.assert_allclose(scores[kept], np.sort(scores)[::-1][:K], rtol=0, atol=1e-3)


if __name__ == "__main__":
    check(20_000, 2048, 700)
    print("The positions kept for 3 sequences match NumPy's.")
