"""The whole jobs in plain float64 and full sorts, one row at a time."""

import numpy as np
from host_cases import extremes

from pypto.testing import reference_topk


def best_among(rows_and_ids, dtype, k, largest=True, nan="largest"):
    """Return the filled-up top-k of each pair of values and their ascending ids."""
    values = np.full((len(rows_and_ids), k), extremes(dtype)[not largest], dtype)
    indices = np.full(values.shape, -1, np.int64)
    for i, (row, ids) in enumerate(rows_and_ids):
        best = reference_topk(row, min(k, len(row)), largest=largest, nan=nan).indices
        values[i, : len(best)], indices[i, : len(best)] = row[best], ids[best]
    return values, indices


def tied_values(random, dtype, shape):
    """Return few distinct values, among them the extremes, NaNs and both zeros."""
    floats = [np.nan, -np.nan, -0.0] if dtype.kind not in "iub" else []
    return random.choice(np.array([*extremes(dtype), *range(12), *floats], dtype), shape)
