"""A float64 oracle for exact search, on vectors whose sums are exact in any order."""

import ml_dtypes
import numpy as np

METRICS = ["dot", "cosine", "sqeuclidean", "euclidean"]
DTYPES = [np.float16, ml_dtypes.bfloat16, np.float32, np.float64, np.int8, np.uint8]


def vectors(seed, count, length, dtype=np.float32):
    """Small integers, or eighths of them, so that scores tie often."""
    numbers = np.random.default_rng(seed).integers(-20, 21, (count, length))
    return (numbers if np.dtype(dtype).kind in "iu" else numbers / 8).astype(dtype)


def all_scores(queries, items, metric, bias=None):
    if metric == "hamming":
        differing = (queries[:, None] ^ items).view(np.uint8)
        return np.unpackbits(differing, axis=-1).sum(-1, np.int32)
    q, x = queries.astype(np.float64), items.astype(np.float64)
    scores, q_squares, x_squares = q @ x.T, (q * q).sum(1)[:, None], (x * x).sum(1)
    if metric == "cosine":
        lengths = np.sqrt(q_squares) * np.sqrt(x_squares)
        scores = (scores / np.where(lengths, lengths, 1)).clip(-1, 1)
    elif metric != "dot":
        scores = (q_squares + x_squares - 2 * scores) ** (0.5 if metric == "euclidean" else 1)
    kinds = {queries.dtype.name, items.dtype.name}
    is_wide = "float64" in kinds or kinds <= {"int8", "uint8"}
    return (scores + (0 if bias is None else bias)).astype(np.float64 if is_wide else np.float32)


def oracle(queries, items, k, metric="dot", bias=None, allowed=None, exclude=None):
    scores, largest = all_scores(queries, items, metric, bias), metric in ("dot", "cosine")
    barred = np.zeros(scores.shape, bool) | (False if allowed is None else ~allowed)
    if exclude is not None:
        barred[exclude] = True
    worst = -np.inf if largest else 2**31 - 1 if metric == "hamming" else np.inf
    values, ids = np.full((len(queries), k), worst, scores.dtype), np.full((len(queries), k), -1)
    for row, own in enumerate(scores):
        order = np.argsort(-own if largest else own, kind="stable")
        best = order[~barred[row, order]][:k]
        values[row, : len(best)], ids[row, : len(best)] = own[best], best
    return values, ids


def assert_same(got, wanted):
    for part, expected in zip(got, wanted, strict=True):
        np.testing.assert_array_equal(np.asarray(part), np.asarray(expected), strict=True)
