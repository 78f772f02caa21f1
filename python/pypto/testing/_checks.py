"""`assert_topk`, which judges a result by the reference's ranking."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from .._core import arguments
from .._core.arrays import Array
from .._core.dynamo import opaque
from .._core.errors import ParameterError
from ._claim import Claim, Tolerance
from ._reference import NaNOrder, axis_of, declared_length, is_float, numbers

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@opaque
def assert_topk(
    x: ArrayLike,
    values: ArrayLike,
    indices: ArrayLike,
    dim: int = -1,
    largest: bool = True,
    *,
    nan: NaNOrder = "first",
    ties: Literal["any", "stable"] = "any",
    k: int | None = None,
    sorted: bool = True,
    rtol: float = 0,
    atol: float = 0,
) -> None:
    """Raise AssertionError unless `values` and `indices` are a top-k of x.

    ties: "any" accepts every choice and order among equal values, where all NaNs are equal and
        so are both zeros. "stable" demands the lower index first, and bit-exact values.
    k: the length that the result must have. By default any length but 0 passes.
    sorted: False accepts the right elements in any order.
    rtol, atol: a value within `atol + rtol * abs(element)` of an element of x counts as equal.
    """
    __tracebackhide__ = True  # pytest then points at the caller.
    stable = arguments.one_of("ties", ties, ("any", "stable")) == "stable"
    tolerance = Tolerance(_margin("rtol", rtol), _margin("atol", atol))
    in_order = arguments.boolean("sorted", sorted)
    array = numbers("x", x)
    axis = axis_of(dim, array)
    claimed, places = _claimed_values(values, array.dtype), numbers("indices", indices)
    wanted = None if k is None else arguments.integer("k", k)
    problem = _shape_problem(array, claimed, places, axis, declared_length(x, array, axis), wanted)
    if problem := problem or _dtype_problem(array, claimed, places, tolerance):
        raise AssertionError(problem)
    rows, claimed, places = (_rows(a, axis) for a in (array, claimed, places))
    claim = Claim(rows, claimed, places, largest, nan, in_order)
    faults = claim.faults(tolerance, stable)
    bad = np.logical_or.reduce(list(faults.values()))
    if bad.any():
        row, slot = divmod(int(bad.argmax()), bad.shape[1])
        kind = next(kind for kind, mask in faults.items() if mask[row, slot])
        raise AssertionError(
            f"row {_row_name(row, array.shape, axis)}, position {claim.positions[row, slot]}: "
            f"{claim.described(kind, row, slot)} ({bad.any(1).sum()} of {len(bad)} rows are wrong)"
        )


def _margin(name: str, value: object) -> float:
    if not 0 <= (margin := arguments.real(name, value)) < math.inf:
        raise ParameterError(f"{name}={margin} is out of range; use a finite number from 0 up")
    return margin


def _claimed_values(values: object, dtype: np.dtype[Any]) -> Array:
    """Return the values as an array. Python's numbers have no dtype, so they take the input's."""
    claimed = numbers("values", values)
    if not isinstance(values, list | tuple | int | float):
        return claimed
    with np.errstate(all="ignore"):
        converted = claimed.astype(dtype)
    return converted if is_float(converted) or np.array_equal(converted, claimed) else claimed


def _without(shape: tuple[int, ...], axis: int) -> tuple[int, ...]:
    return shape[:axis] + shape[axis + 1 :]


def _rows(array: Array, axis: int) -> Array:
    moved = np.moveaxis(np.atleast_1d(array), axis, -1)
    return moved.reshape(math.prod(moved.shape[:-1]), moved.shape[-1])


def _row_name(row: int, shape: tuple[int, ...], axis: int) -> str:
    key = [str(i) for i in np.unravel_index(row, _without(shape, axis))]
    return f"x[{', '.join([*key[:axis], ':', *key[axis:]])}]"


def _shape_problem(
    x: Array, values: Array, indices: Array, axis: int, longest: int, k: int | None
) -> str | None:
    shapes = f"x has the shape {list(x.shape)} and values {list(values.shape)}"
    if values.shape != indices.shape:
        return f"values has the shape {list(values.shape)}, but indices {list(indices.shape)}"
    if values.ndim != x.ndim or _without(values.shape, axis) != _without(x.shape, axis):
        return f"{shapes}; they may differ only on axis {axis}"
    length = np.atleast_1d(values).shape[axis]
    if k is not None and length != (k if x.ndim else k or 1):  # A scalar is its own top 0.
        return f"the result has {length} elements on axis {axis}, but k={k}"
    if k is None and not length:
        return f"the result is empty on axis {axis}; pass k=0 if that is right"
    if length > longest:
        return f"{shapes}, which is longer on axis {axis}"
    return None


def _dtype_problem(x: Array, values: Array, indices: Array, tolerance: Tolerance) -> str | None:
    if values.dtype != x.dtype and not (any(tolerance) and is_float(x) and is_float(values)):
        return f"values has the dtype {values.dtype}, but x has {x.dtype}"
    if indices.dtype.kind not in "iu" and indices.size:
        return f"indices has the dtype {indices.dtype}, which is no integer type"
    return None
