"""The main job: the 50 best of 151,936 logits for each of 64 sequences, beside NumPy."""

import statistics
import timeit
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

import pypto

ROWS, VOCABULARY, K = 64, 151_936, 50


def numpy_topk(logits: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.intp]]:
    """The usual NumPy recipe: argpartition, then a sort of the k."""
    best = np.argpartition(logits, -K, axis=-1)[:, -K:]
    values = np.take_along_axis(logits, best, -1)
    order = np.argsort(-values, axis=-1)
    return np.take_along_axis(values, order, -1), np.take_along_axis(best, order, -1)


def milliseconds(call: Callable[[], object]) -> float:
    return 1e3 * statistics.median(timeit.repeat(call, number=1, repeat=31))


def main() -> None:
    logits = np.random.default_rng(0).standard_normal((ROWS, VOCABULARY), np.float32)
    tensor = pypto.from_numpy(logits)

    values, indices = pypto.topk(tensor, K)
    np.testing.assert_array_equal(indices, np.argsort(-logits, axis=-1, kind="stable")[:, :K])
    np.testing.assert_array_equal(values, numpy_topk(logits)[0])

    pypto.show_config()
    print(f"\ntop {K} of {ROWS} x {VOCABULARY:,} float32: values and indices equal NumPy's")
    ours = milliseconds(lambda: pypto.topk(tensor, K))
    theirs = milliseconds(lambda: numpy_topk(logits))
    print(f"pypto.topk                 {ours:8.2f} ms")
    print(f"NumPy argpartition + sort  {theirs:8.2f} ms")
    print(f"{theirs / ours:.1f} times as fast")


if __name__ == "__main__":
    main()
