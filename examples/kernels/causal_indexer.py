"""A kernel that gives each new token of a ragged batch the 64 earlier positions it scores best.

The sequences' queries lie end to end, and so do their keys. A sequence's queries are its last
tokens, and each may see the keys up to its own. One that sees fewer than 64 is filled up with -1.
"""

# mypy: disable-error-code="valid-type"
import numpy as np

import pypto
from pypto import DT_FP32, DT_INT32, DYNAMIC

HEADS, WIDTH, K = 4, 32, 64
QUERY_TILE, KEY_TILE = 16, 256


def scores_of(queries: pypto.Tensor, weights: pypto.Tensor, keys: pypto.Tensor) -> pypto.Tensor:
    """Return the weighted sum over the heads of `relu(query . key)`."""
    products = pypto.matmul(queries, keys.unsqueeze(0), DT_FP32, b_trans=True)
    return pypto.sum(pypto.relu(products) * weights.unsqueeze(-1), 1)


@pypto.frontend.jit(strict=True)
def index(
    queries: pypto.Tensor([DYNAMIC, HEADS, WIDTH], DT_FP32),
    head_weights: pypto.Tensor([DYNAMIC, HEADS], DT_FP32),
    keys: pypto.Tensor([DYNAMIC, WIDTH], DT_FP32),
    query_starts: pypto.Tensor([DYNAMIC], DT_INT32),
    key_starts: pypto.Tensor([DYNAMIC], DT_INT32),
    positions: pypto.Tensor([DYNAMIC, K], DT_INT32),
) -> None:
    pypto.set_vec_tile_shapes(QUERY_TILE, K + KEY_TILE)
    for sequence in pypto.loop(query_starts.shape[0] - 1, name="sequences"):
        end, base = query_starts[sequence + 1], key_starts[sequence]
        length = key_starts[sequence + 1] - base
        for row in pypto.loop(query_starts[sequence], end, QUERY_TILE, name="queries"):
            rows, own = (end - row).min(QUERY_TILE), length - (end - row)
            horizon = pypto.arange(own, own + rows).unsqueeze(1)  # Each query's own position.
            best = pypto.full([rows, K], -np.inf, DT_FP32)
            kept = pypto.full([rows, K], -1, DT_INT32)

            # Keys past the tile's last query are never scored. The rest meet the best so far.
            for first in pypto.loop(0, own + rows, KEY_TILE, name="keys"):
                last = pypto.min(first + KEY_TILE, own + rows)
                block = keys[base + first : base + last]
                scores = scores_of(queries[row : row + rows], head_weights[row : row + rows], block)
                places = pypto.arange(first, last).unsqueeze(0).expand_clone(scores.shape)
                if last - 1 > own:
                    scores = pypto.where(places <= horizon, scores, -np.inf)
                # The earlier of equal scores wins, so a hidden key never displaces a -1.
                best[:], winners = pypto.topk(pypto.concat([best, scores], 1), K)
                kept[:] = pypto.concat([kept, places], 1)[1:winners]
            positions[row:, 0:] = kept


def check(*sequences: tuple[int, int]) -> None:
    """Compare with NumPy, for sequences of so many new tokens and so many tokens in all."""
    random = np.random.default_rng(0)
    query_starts, key_starts = np.cumsum([(0, 0), *sequences], 0).T.astype(np.int32, order="C")
    # Small whole numbers make every score exact, and many of them equal.
    queries, weights, keys = (
        random.integers(-3, 4, shape).astype(np.float32)
        for shape in [
            (query_starts[-1], HEADS, WIDTH),
            (query_starts[-1], HEADS),
            (key_starts[-1], WIDTH),
        ]
    )
    positions = np.empty((len(queries), K), np.int32)
    index(queries, weights, keys, query_starts, key_starts, positions)

    for (new, length), start, base in zip(sequences, query_starts, key_starts, strict=False):
        for row, seen in enumerate(range(length - new + 1, length + 1), start):
            scores = weights[row] @ np.maximum(queries[row] @ keys[base : base + seen].T, 0)
            expected = np.argsort(-scores, kind="stable")[:K].tolist()
            assert positions[row].tolist() == expected + [-1] * (K - len(expected))


if __name__ == "__main__":
    check((100, 100), (1, 3000), (37, 530))
    print("The positions kept for 138 tokens of 3 sequences match NumPy's.")
