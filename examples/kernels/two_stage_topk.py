"""A kernel for rows too long for one tile: the best k of each piece, then the best of those."""

# mypy: disable-error-code="valid-type"
import numpy as np

import pypto
from pypto import DT_FP32, DT_INT32, DYNAMIC, STATIC

PIECE = 4096


@pypto.frontend.jit(strict=True)
def select(
    scores: pypto.Tensor([DYNAMIC, STATIC], DT_FP32),
    values: pypto.Tensor([DYNAMIC, STATIC], DT_FP32),
    indices: pypto.Tensor([DYNAMIC, STATIC], DT_INT32),
) -> None:
    length, k = scores.shape[1], values.shape[1]
    pieces = (length + PIECE - 1) // PIECE
    pypto.set_vec_tile_shapes(4, PIECE)
    for row, rows in pypto.loop_unroll(scores.shape[0], unroll_list={4, 2}):
        finalists = pypto.Tensor([rows, pieces * k], DT_FP32, "finalists")
        origins = pypto.Tensor([rows, pieces * k], DT_INT32, "origins")
        for piece in pypto.loop(pieces):
            first = piece * PIECE
            # The last piece may hold fewer than k scores, so pad it with ones that lose.
            padded = pypto.full([rows, PIECE], -np.inf, DT_FP32)
            pypto.assemble(scores[row : row + rows, first : first + PIECE], [0, 0], padded)
            best, places = pypto.topk(padded, k)
            finalists[0:, piece * k :] = best
            origins[0:, piece * k :] = places + first
        winners, places = pypto.topk(finalists, k)
        values[row:, 0:] = winners
        indices[row:, 0:] = pypto.gather(origins, 1, places)


def check(rows: int, length: int, k: int) -> None:
    # Few distinct values, all negative: ties must go to the lower index, and padding must lose.
    scores = np.random.default_rng(0).integers(-5000, 0, (rows, length)).astype(np.float32)
    values, indices = np.empty((rows, k), np.float32), np.empty((rows, k), np.int32)
    select(scores, values, indices)
    expected = np.argsort(-scores, kind="stable")[:, :k]
    np.testing.assert_array_equal(indices, expected)
    np.testing.assert_array_equal(values, np.take_along_axis(scores, expected, 1))


if __name__ == "__main__":
    check(7, 151_936, 50)
    print("The best 50 of 7 rows of 151,936 match NumPy's.")
