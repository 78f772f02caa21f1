"""Seeded inputs for a case."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from tempfile import NamedTemporaryFile
from typing import IO, Any

import ml_dtypes
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from .cases import Case

Array = NDArray[Any]

# A larger input needs no others to take turns with.
SMALL_BYTES = 1 << 20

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
    return laid_out(case, _generate(case))


def stored(case: Case) -> str:
    """Return a file of the inputs' elements, which processes read faster than they could draw them.

    Only the last two files are kept.
    """
    # Random elements do not depend on the shape, so cases of one size share them.
    shape, axis = ((case.elements,), -1) if case.pattern == "random" else (case.shape, case.axis)
    return _file(
        Case(shape, 1, case.dtype, pattern=case.pattern, axis=axis, inputs=case.inputs)
    ).name


def laid_out(case: Case, elements: Array) -> list[Array]:
    """Return the inputs that these elements make."""
    return [_LAYOUTS[case.layout](x) for x in elements.reshape(-1, *case.shape)]


def lengths_of(case: Case) -> Array | None:
    """Return the valid length of each row, from k up, if the case is ragged."""
    if not case.ragged:
        return None
    random, shape = np.random.default_rng(1), np.delete(case.shape, case.axis)
    if case.skewed:
        return np.minimum(case.k + random.pareto(1.2, shape) * case.n / 64, case.n).astype(np.int64)
    return random.integers(case.k, case.n + 1, shape)


def valid_part(case: Case, x: Array) -> Array:
    """Put the worst float past the end of each row, if the case is ragged."""
    if (lengths := lengths_of(case)) is None:
        return x
    beyond = np.moveaxis(np.arange(case.n) >= lengths[..., None], -1, case.axis)
    masked = x.copy()
    masked[beyond] = -np.inf if case.largest else np.inf
    return masked


def patterns_for(case: Case) -> list[str]:
    """Return the names of the patterns that the case's dtype can hold, "random" first."""
    return [name for name in _PATTERNS if name != "NaN-laden" or case.dtype in _FLOATS]


@lru_cache(maxsize=2)
def _file(case: Case) -> IO[bytes]:
    file = NamedTemporaryFile(prefix="pypto-bench-")  # noqa: SIM115 (Leaving the cache closes it.)
    _generate(case).tofile(file.name)
    return file


def _generate(case: Case) -> Array:
    random, dtype = np.random.default_rng(0), dtype_of(case)
    count = case.inputs if case.elements * dtype.itemsize <= SMALL_BYTES else 1
    axis = case.axis % len(case.shape) + 1
    rows = _draw(random, (count, *case.shape), dtype).swapaxes(axis, -1)
    reshape = (_PATTERNS | _HOSTILE_PATTERNS)[case.pattern]
    return np.ascontiguousarray(reshape(rows, random).swapaxes(axis, -1), dtype)


def _draw(random: Generator, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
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
    n = x.shape[-1]
    return x[..., np.arange(n) % (64 if n >= 256 else 8)]


def _close_with_outliers(x: Array, random: Generator) -> Array:
    # Outliers at several distances make a sort by the keys' high bits start over more than once.
    bits = random.integers(0, 1 << 20, x.shape)
    far = bits[..., :: x.shape[-1] // 8]
    far[...] = random.integers(1 << 60, 1 << 61, far.shape) >> 5 * np.arange(far.shape[-1])
    return (bits + np.float64(1).view(np.int64)).view(x.dtype)


def _close_with_far_ends(x: Array, random: Generator) -> Array:
    x = _clustered(x, random)
    x[..., 0], x[..., -1] = (
        (np.iinfo(x.dtype).min, np.iinfo(x.dtype).max) if is_integer(x) else (-6e4, 6e4)
    )
    return x


def _saturated(x: Array, random: Generator) -> Array:
    sigmoids = 1 / (1 + np.exp(12 * random.standard_normal(x.shape)))
    return np.asarray(sigmoids * (np.iinfo(x.dtype).max // 2 if is_integer(x) else 1))


def _low_where_sampled(x: Array, _: Generator) -> Array:
    # Where the first release samples a row of 2^24 for k = 100,000 on one thread. No row can aim at
    # the engine's random samples, so TestAMisleadingSampleIsTakenAgain covers a bad one.
    gap, golden_ratio = 520, 0x9E3779B9
    steps = np.arange(x.shape[-1] // gap)
    x[..., steps * gap + (steps * golden_ratio % 2**32 * gap >> 32)] -= 100
    return x


_PATTERNS: dict[str, Callable[[Array, Generator], Array]] = {
    "random": lambda x, _: x,
    "ascending": lambda x, _: np.sort(x),
    "descending": lambda x, _: np.sort(x)[..., ::-1],
    "constant": lambda x, _: np.ones_like(x),
    "two-valued": lambda x, random: _mixed(np.ones_like(x), random, 0.5, 2),
    "clustered": _clustered,
    "mostly -inf": _masked,
    "mostly zero": lambda x, random: _mixed(np.abs(x), random, 0.95, 0),
    "periodic": _periodic,
    "NaN-laden": lambda x, random: _mixed(x, random, 0.1, np.nan),
}
# These are for the sweep, or for one kind of case.
_HOSTILE_PATTERNS: dict[str, Callable[[Array, Generator], Array]] = {
    "few values": lambda x, random: random.integers(0, 5, x.shape),
    "close, far ends": _close_with_far_ends,
    "saturated": _saturated,
    "close with outliers": _close_with_outliers,
    "low where sampled": _low_where_sampled,
}

_LAYOUTS: dict[str, Callable[[Array], Array]] = {
    "contiguous": lambda x: x,
    "transposed": np.asfortranarray,
    "reversed": lambda x: x[::-1],
    "sliced": lambda x: np.concatenate([x, x[:, :1]], axis=1)[:, :-1],
    "stepped": lambda x: x.repeat(2, -1)[..., ::2],
    "big-endian": lambda x: x.astype(x.dtype.newbyteorder(">")),
}
