"""Pick the 2,048 cached tokens that each query attends to, from a cache of 131,072 slots.

The score buffer has a fixed width, and only its start is filled. `valid_shape` keeps the stale
rest out of the selection without masking or copying it.
"""

import numpy as np

import pypto

QUERIES, SLOTS, K, WIDTH = 4, 131_072, 2048, 32
CACHED = 100_000


def main() -> None:
    random = np.random.default_rng(0)
    queries = random.standard_normal((QUERIES, WIDTH), np.float32)
    keys = random.standard_normal((CACHED, WIDTH), np.float32)
    scores = np.full((QUERIES, SLOTS), np.inf, np.float32)  # Stale slots would win if they counted.
    scores[:, :CACHED] = queries @ keys.T

    filled = pypto.view(scores, [QUERIES, SLOTS], [0, 0], valid_shape=[QUERIES, CACHED])
    tile = pypto.suggest_tile_shapes(filled.shape, filled.dtype, K)
    with pypto.options(vec_tile_shapes=tile):  # With a tile set, the NPU's limits are checked too.
        print(pypto.explain(filled, K))
        values, indices = pypto.topk(filled, K)
    pypto.testing.assert_topk(scores[:, :CACHED], values, indices, ties="stable")

    # Sequences of different lengths need a length for each row, which host.topk takes.
    lengths = [CACHED, 50_000, 3000, 1000]
    ragged = pypto.host.topk(scores, K, lengths=lengths)
    for row, length in enumerate(lengths):
        found = min(K, length)
        best, places = ragged.values[row], ragged.indices[row]
        pypto.testing.assert_topk(scores[row, :length], best[:found], places[:found])
        assert (places[found:] == -1).all()

    print(f"Query 0 attends to {indices[0, :4].tolist()} and {K - 4} more.")
    print("The selections match the reference.")


if __name__ == "__main__":
    main()
