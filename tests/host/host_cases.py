"""Random calls of host.topk, and their answers row by row from the reference."""

import ml_dtypes
import numpy as np
from hypothesis import strategies as st
from oracle import assert_same_bits

from pypto.testing import reference_topk

FLOATS = [np.dtype(t) for t in (np.float16, ml_dtypes.bfloat16, np.float32, np.float64)]
DTYPES = FLOATS + [np.dtype(code) for code in ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?"]]


def extremes(dtype):
    if dtype in FLOATS:
        return [-np.inf, np.inf]
    return [False, True] if dtype.kind == "b" else [np.iinfo(dtype).min, np.iinfo(dtype).max]


@st.composite
def calls(draw):
    """Draw an input full of ties and extremes, and every keyword but out."""
    dtype = draw(st.sampled_from(DTYPES))
    shape = draw(st.lists(st.sampled_from([2, 3, 1, 5, 0]), max_size=3))
    axis, length = draw(st.integers(0, len(shape))), draw(st.sampled_from([40, 7, 1, 130, 0]))
    random = np.random.default_rng(draw(st.integers(0, 99)))
    pool = [*extremes(dtype), 0, 1, 2, 3, *([np.nan, -np.nan, -0.0] if dtype in FLOATS else [])]
    x = random.choice(np.array(pool, dtype), [*shape[:axis], length, *shape[axis:]])
    return x, {
        "k": length - draw(st.integers(0, length)),
        "dim": axis - draw(st.sampled_from([0, x.ndim])),
        "largest": draw(st.booleans()),
        "sorted": draw(st.booleans()),
        "nan": draw(st.sampled_from(["first", "largest", "last"])),
        "lengths": random.integers(0, length + 1, shape) if draw(st.booleans()) else None,
        "index_dtype": draw(st.sampled_from(["int32", "int64"])),
    }


def expected(x, k, dim, largest, sorted, nan, lengths, index_dtype):
    rows = np.moveaxis(x, dim, -1)
    values = np.full((*rows.shape[:-1], k), extremes(x.dtype)[not largest], x.dtype)
    indices = np.full(values.shape, -1, index_dtype)
    for key in np.ndindex(rows.shape[:-1]):
        row = rows[key] if lengths is None else rows[key][: lengths[key]]
        best = reference_topk(row, min(k, len(row)), largest=largest, nan=nan).indices
        best = best if sorted else np.sort(best)
        values[key][: len(best)], indices[key][: len(best)] = row[best], best
    return np.moveaxis(values, -1, dim), np.moveaxis(indices, -1, dim)


def assert_same(result, wanted):
    """Demand the same shapes, dtypes and bits."""
    for got, want in zip(result, wanted, strict=True):
        assert_same_bits(got, want)
