"""A stable NumPy sort as the judge of topk, and data to judge it on."""

import ml_dtypes
import numpy as np

import pypto

MERGE, RADIX = pypto.TopKAlgo.MERGE_SORT, pypto.TopKAlgo.RADIX_SELECT
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
DTYPES = [np.dtype(t) for t in (np.float32, np.float16, ml_dtypes.bfloat16, *INTEGERS)]
ALGO_DTYPES = [(MERGE, DTYPES[0]), *((RADIX, dtype) for dtype in DTYPES)]


def bits(array):
    array = np.asarray(array)
    return array.view(f"u{array.itemsize}")


def assert_same_bits(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(bits(actual), bits(expected))


def stable_indices(x, k, largest):
    if x.dtype.kind in "iu":
        return np.argsort(~x if largest else x, axis=-1, kind="stable")[..., :k]
    with np.errstate(invalid="ignore"):
        wide = x.astype(np.float64)
    nan = np.isnan(wide)
    wide[nan] = 0
    return np.lexsort((-wide if largest else wide, ~nan), axis=-1)[..., :k]


def assert_exact(result, x, k, largest=True):
    values, indices = (part.numpy() for part in result)
    want = stable_indices(x, k, largest)
    assert (values.dtype, indices.dtype) == (x.dtype, np.int32)
    np.testing.assert_array_equal(indices, want)
    np.testing.assert_array_equal(bits(values), np.take_along_axis(bits(x), want, -1))


def random_bits(rng, shape, dtype):
    return rng.integers(0, 256, (*shape, dtype.itemsize), np.uint8).view(dtype).reshape(shape)
