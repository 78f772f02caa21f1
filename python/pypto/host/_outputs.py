"""The checks of `out=` that need more than an array's shape and strides, or precede Go's."""

from __future__ import annotations

from itertools import combinations
from typing import Any, TypeAlias

import numpy as np

from .._core import arguments, arrays
from .._core.arrays import Array
from .._core.enums import DataType
from .._core.errors import DTypeError, ParameterError
from ._options import as_array

Pair: TypeAlias = tuple[Array, Array]

# Proving two strided arrays disjoint is NP-hard; slices of real arrays take a few steps.
_MOST_OVERLAP_WORK = 100_000


def unpacked(out: object, kind: type, called: str) -> tuple[Any, Any]:
    """Return the two members of `out`, which must be of the input's kind."""
    if not isinstance(out, tuple | list) or len(out) != 2:
        raise TypeError(f"out must be a pair (values, indices), not {arguments.described(out)}")
    for member in out:
        if not isinstance(member, kind):
            raise TypeError(
                f"out must hold two {called} for this input, not {arguments.described(member)}"
            )
    return out[0], out[1]


def checked_outputs(
    out: Pair, shape: tuple[int, ...], index_type: DataType, x: Array, lengths: Array | None
) -> Pair:
    """Return private views of outputs that Go may write."""
    values, indices = (as_array("out", member) for member in out)
    _check("out[0]", values, shape, arrays.data_type_of(x.dtype), "the input's")
    _check("out[1]", indices, shape, index_type, "index_dtype")
    named = {"out[0]": values, "out[1]": indices, "x": x, "lengths": lengths}
    for (name, array), (other_name, other) in combinations(named.items(), 2):
        if name != "x" and array is not None and other is not None and _overlap(array, other):
            raise ParameterError(f"{name} overlaps {other_name}; give it memory of its own")
    return values, indices


def _check(name: str, array: Array, shape: tuple[int, ...], wanted: DataType, source: str) -> None:
    if array.dtype != (dtype := arrays.NUMPY_DTYPES[wanted]):
        raise DTypeError(
            f"{name} has the dtype {array.dtype}; use {dtype} ({source}) in native byte order"
        )
    if array.shape != shape:
        raise ParameterError(f"{name} has the shape {list(array.shape)}; use {list(shape)}")
    if _overlaps_itself(array):
        raise ParameterError(
            f"{name} overlaps itself, with the strides {list(array.strides)}; use a copy of it"
        )
    if not array.flags.writeable:
        raise ParameterError(f"{name} is read-only; use a writable array")
    if not array.flags.aligned:
        raise ParameterError(f"{name} is not aligned to its elements; use a copy of it")


def _overlaps_itself(array: Array) -> bool:
    """Report whether an axis steps inside the span of the denser ones, as no slice's does."""
    span = array.itemsize
    for stride, size in sorted(zip(map(abs, array.strides), array.shape, strict=True)):
        if size > 1 and stride < span:
            return array.size > 0
        span += stride * (size - 1)
    return False


def _overlap(first: Array, second: Array) -> bool:
    try:
        return np.shares_memory(first, second, _MOST_OVERLAP_WORK)  # type: ignore[arg-type]
    except np.exceptions.TooHardError:
        return True
