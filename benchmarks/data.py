"""Seeded inputs for a case."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from .cases import Case

Array = NDArray[Any]

# A branch predictor can learn one input of up to this size, so several take turns.
SMALL_BYTES = 1 << 20
CYCLED_INPUTS = 16

_FLOATS: dict[str, Any] = {
    "fp16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "fp32": np.float32,
    "fp64": np.float64,
}


def dtype_of(case: Case) -> np.dtype[Any]:
    dtype: np.dtype[Any] = np.dtype(_FLOATS.get(case.dtype, case.dtype))
    return dtype


def is_integer(x: Array) -> bool:
    return x.dtype.kind in "iu"


def comparable(x: Array) -> Array:
    """Widen 16-bit floats, which is exact, to a type that NumPy sorts well."""
    return x.astype(np.float32) if x.itemsize == 2 and not is_integer(x) else x


def inputs(case: Case) -> list[Array]:
    """Return the arrays that the timed calls cycle through."""
    random, dtype = np.random.default_rng(0), dtype_of(case)
    count = CYCLED_INPUTS if case.elements * dtype.itemsize <= SMALL_BYTES else 1
    reshape = _PATTERNS[case.pattern]
    return [
        np.ascontiguousarray(reshape(_draw(random, case.shape, dtype), random), dtype)
        for _ in range(count)
    ]


def patterns_for(case: Case) -> list[str]:
    """Return the names of the patterns that the case's dtype can hold, "random" first."""
    return [name for name in _PATTERNS if name != "NaN-laden" or case.dtype in _FLOATS]


def _draw(random: Generator, shape: tuple[int, int], dtype: np.dtype[Any]) -> Array:
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return random.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    if dtype == np.float64:
        return random.standard_normal(shape)
    return random.standard_normal(shape, np.float32)


def _mixed(x: Array, random: Generator, share: float, value: float) -> Array:
    x[random.random(x.shape, np.float32) < share] = value
    return x


def _clustered(x: Array, random: Generator) -> Array:
    return 100 + (x & 15) if is_integer(x) else random.uniform(1, 1.00003, x.shape)


def _masked(x: Array, random: Generator) -> Array:
    return _mixed(x, random, 0.99, np.iinfo(x.dtype).min if is_integer(x) else -np.inf)


def _periodic(x: Array, _: Generator) -> Array:
    # A power of two falls in step with vector lanes, blocks and evenly spaced samples.
    n = x.shape[1]
    return x[:, np.arange(n) % (64 if n >= 256 else 8)]


_PATTERNS: dict[str, Callable[[Array, Generator], Array]] = {
    "random": lambda x, _: x,
    "ascending": lambda x, _: np.sort(x),
    "descending": lambda x, _: np.sort(x)[:, ::-1],
    "constant": lambda x, _: np.ones_like(x),
    "two-valued": lambda x, random: _mixed(np.ones_like(x), random, 0.5, 2),
    "clustered": _clustered,
    "mostly -inf": _masked,
    "mostly zero": lambda x, random: _mixed(np.abs(x), random, 0.95, 0),
    "periodic": _periodic,
    "NaN-laden": lambda x, random: _mixed(x, random, 0.1, np.nan),
}
