"""Awkward data, and the contract's order in plain Python, for the tests of sorts and merges."""

import numpy as np
from hypothesis import strategies as st

generators = st.integers(0, 2**32).map(np.random.default_rng)
floats = st.sampled_from([np.float16, np.float32])


def awkward(rng, shape, dtype):
    """Random bits, from a pool so that they tie. Floats include zeros, infinities and NaNs."""
    dtype = np.dtype(dtype)
    pool = np.frombuffer(rng.bytes(int(rng.choice([2, 20, 2000])) * dtype.itemsize), dtype)
    if dtype.kind not in "iu":
        special = np.array([np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0], dtype)
        pool = np.concatenate([pool, special[rng.random(6) < 0.5]])
    return pool[rng.integers(len(pool), size=shape)]


def ranks(row, descending=True):
    """A sort key for each element: NaN first, and zeros equal."""
    with np.errstate(invalid="ignore"):
        numbers = (row if row.dtype.kind in "iu" else row.astype(np.float64)).tolist()
    return [(0, 0) if x != x else (1, -x if descending else x) for x in numbers]


def stable_order(row, descending=True):
    return np.array(sorted(range(len(row)), key=ranks(row, descending).__getitem__), np.int32)


def order_in_runs(row, run):
    starts = range(0, len(row), run)
    return np.array([i + j for i in starts for j in stable_order(row[i : i + run])], np.int32)
