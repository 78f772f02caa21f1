"""The checks of `out=` that need more than an array's shape and strides, or precede Go's."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np

from ..._core import arguments
from ..._core.arrays import Array
from ..._core.errors import DTypeError, ParameterError
from .._job import Rooms, as_array

Pair: TypeAlias = tuple[Array, Array]

# Proving two strided arrays disjoint is NP-hard; slices of real arrays take a few steps.
_MOST_OVERLAP_WORK = 100_000


def unpacked(out: object, kind: type, called: str) -> tuple[Any, Any]:
    """Return the two members of `out`, which must be of the input's kind."""
    if not isinstance(out, (tuple, list)) or len(out) != 2:
        raise TypeError(f"out must be a pair (values, indices), not {arguments.described(out)}")
    for member in out:
        if not isinstance(member, kind):
            raise TypeError(
                f"out must hold two {called} for this input, not {arguments.described(member)}"
            )
    return out[0], out[1]


def checked_outputs(out: Pair, wanted: Rooms, x: Array, lengths: Array | None) -> Pair:
    """Return private views of outputs that Go may write, in place of those that are wanted."""
    values, indices = as_array("out", out[0]), as_array("out", out[1])
    for place, output in enumerate((values, indices)):
        shape, dtype = wanted[place].args
        check_output(place, output.dtype, dtype, output.shape, shape)
    check_memory(values, indices, x, lengths)
    return values, indices


def check_memory(values: Array, indices: Array, x: Array, lengths: Array | None = None) -> None:
    """Demand outputs that can be written, and that overlap nothing."""
    _check_writable("out[0]", values)
    _check_writable("out[1]", indices)
    named = {"out[0]": values, "out[1]": indices, "x": x, "lengths": lengths}
    for (name, array), (other_name, other) in combinations(named.items(), 2):
        if name != "x" and array is not None and other is not None and _overlap(array, other):
            raise ParameterError(f"{name} overlaps {other_name}; give it memory of its own")


def check_output(
    place: int,
    dtype: object,
    wanted_dtype: object,
    shape: Sequence[int],
    wanted_shape: Sequence[int],
) -> None:
    """Demand the result's dtype and shape of a member of `out`."""
    if dtype != wanted_dtype:
        source = "index_dtype" if place else "the input's"
        raise DTypeError(
            f"out[{place}] has the dtype {dtype}; "
            f"use {wanted_dtype} ({source}) in native byte order"
        )
    if shape != wanted_shape:
        raise ParameterError(f"out[{place}] has the shape {list(shape)}; use {list(wanted_shape)}")


def _check_writable(name: str, array: Array) -> None:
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
