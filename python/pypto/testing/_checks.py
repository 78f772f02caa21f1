"""`reference_topk`, and `assert_topk`, which judges a result by the same ranking."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from .._core import arguments, arrays
from .._core.arrays import Array
from .._core.errors import ParameterError
from .._tensor import TopKResult
from ..host._options import NAN_ORDERS, NaNOrder, as_array, one_of

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def reference_topk(
    x: ArrayLike, k: int, dim: int = -1, largest: bool = True, nan: NaNOrder = "first"
) -> TopKResult[Array]:
    """Return the top k by a stable sort of every row, as NumPy arrays with int64 indices.

    `nan` is as in `pypto.host.topk`; the default is `pypto.topk`'s order. Of a Tensor, only the
    valid part counts.
    """
    array = _numbers("x", x)
    k, axis = arguments.integer("k", k), _axis(dim, array)
    rows = np.atleast_1d(array)
    if not 0 <= k <= (length := rows.shape[axis]):
        raise ParameterError(f"k={k} is out of range for an axis of {length}; use 0 to {length}")
    indices = _ranking(rows, axis, largest, nan).take(np.arange(k if array.ndim else 1), axis)
    values = np.take_along_axis(rows, indices, axis)
    shape = indices.shape if array.ndim else ()
    return TopKResult(values.reshape(shape), indices.reshape(shape))


def assert_topk(
    x: ArrayLike,
    values: ArrayLike,
    indices: ArrayLike,
    dim: int = -1,
    largest: bool = True,
    *,
    nan: NaNOrder = "first",
    ties: Literal["any", "stable"] = "any",
) -> None:
    """Raise AssertionError unless `values` and `indices` are a top-k of x, best first.

    `ties="any"` accepts every choice and order among equal values, where all NaNs are equal and
    so are both zeros. `"stable"` demands the lower index first, and bit-exact values.
    """
    __tracebackhide__ = True  # pytest then points at the caller.
    stable = one_of("ties", ties, ("any", "stable")) == "stable"
    array = _numbers("x", x)
    axis = _axis(dim, array)
    claimed, places = _claimed_values(values, array.dtype), _numbers("indices", indices)
    if problem := _layout_problem(array, claimed, places, axis):
        raise AssertionError(problem)
    rows, claimed, places = (_rows(a, axis) for a in (array, claimed, places))
    expected = _ranking(rows, 1, largest, nan)[:, : places.shape[1]]
    faults = _faults(rows, claimed, places, expected, stable)
    bad = np.logical_or.reduce(list(faults.values()))
    if bad.any():
        row, position = divmod(int(bad.argmax()), bad.shape[1])
        kind = next(kind for kind, mask in faults.items() if mask[row, position])
        problem = _described(kind, position, rows[row], claimed[row], places[row], expected[row])
        raise AssertionError(
            f"row {_row_name(row, array.shape, axis)}, position {position}: {problem} "
            f"({bad.any(1).sum()} of {len(rows)} rows are wrong)"
        )


def _numbers(name: str, value: object) -> Array:
    return arrays.readable(as_array(name, value))[0]


def _claimed_values(values: object, dtype: np.dtype[Any]) -> Array:
    """Return the values as an array. Python's numbers have no dtype, so they take the input's."""
    claimed = _numbers("values", values)
    if not isinstance(values, list | tuple | int | float):
        return claimed
    with np.errstate(all="ignore"):
        converted = claimed.astype(dtype)
    return converted if _is_float(converted) or np.array_equal(converted, claimed) else claimed


def _axis(dim: object, array: Array) -> int:
    axis, rank = arguments.integer("dim", dim), max(array.ndim, 1)
    if not -rank <= axis < rank:
        raise ParameterError(
            f"dim={axis} is out of range for the shape {list(array.shape)}; "
            f"use {-rank} to {rank - 1}"
        )
    return axis % rank


def _is_float(array: Array) -> bool:
    return array.dtype.kind not in "biu"  # bfloat16 has no kind of its own.


def _widened(array: Array) -> Array:
    with np.errstate(invalid="ignore"):  # Signalling NaNs.
        return array.astype(np.float64)


def _ranking(array: Array, axis: int, largest: object, nan: object) -> Array:
    """Return the indices of each whole row, best first."""
    descending, nan = arguments.boolean("largest", largest), one_of("nan", nan, NAN_ORDERS)
    if not _is_float(array):
        # Inverting the bits reverses the order, and unlike negation cannot overflow.
        return np.argsort(~array if descending else array, axis, kind="stable")
    numbers = _widened(array)
    is_nan = np.isnan(numbers)
    numbers[is_nan] = 0
    nan_leads = nan == "first" or (nan == "largest" and descending)
    order: Array = np.lexsort((-numbers if descending else numbers, is_nan ^ nan_leads), axis)
    return order


def _without(shape: tuple[int, ...], axis: int) -> tuple[int, ...]:
    return shape[:axis] + shape[axis + 1 :]


def _rows(array: Array, axis: int) -> Array:
    moved = np.moveaxis(np.atleast_1d(array), axis, -1)
    return moved.reshape(math.prod(moved.shape[:-1]), moved.shape[-1])


def _row_name(row: int, shape: tuple[int, ...], axis: int) -> str:
    key = [str(i) for i in np.unravel_index(row, _without(shape, axis))]
    return f"x[{', '.join([*key[:axis], ':', *key[axis:]])}]"


def _layout_problem(x: Array, values: Array, indices: Array, axis: int) -> str | None:
    shapes = f"x has the shape {list(x.shape)} and values {list(values.shape)}"
    if values.shape != indices.shape:
        return f"values has the shape {list(values.shape)}, but indices {list(indices.shape)}"
    if values.ndim != x.ndim or _without(values.shape, axis) != _without(x.shape, axis):
        return f"{shapes}; they may differ only on axis {axis}"
    if x.ndim and values.shape[axis] > x.shape[axis]:
        return f"{shapes}, which is longer on axis {axis}"
    if values.dtype != x.dtype:
        return f"values has the dtype {values.dtype}, but x has {x.dtype}"
    if indices.dtype.kind not in "iu" and indices.size:
        return f"indices has the dtype {indices.dtype}, which is no integer type"
    return None


def _tied(first: Any, second: Any) -> Any:
    if not _is_float(first):
        return first == second
    first, second = _widened(first), _widened(second)
    return (first == second) | (np.isnan(first) & np.isnan(second))


def _bits(array: Any) -> Any:
    return array.view(f"u{array.itemsize}")


def _repeated(indices: Array) -> Array:
    """Mark each index that an earlier position of its row holds too."""
    order = np.argsort(indices, 1, kind="stable")
    ascending = np.take_along_axis(indices, order, 1)
    repeated = np.zeros(indices.shape, bool)
    np.put_along_axis(repeated, order[:, 1:], ascending[:, 1:] == ascending[:, :-1], 1)
    return repeated


def _faults(
    rows: Array, values: Array, indices: Array, expected: Array, stable: bool
) -> dict[str, Array]:
    """Return a mask of positions for each kind of fault, the most basic kind first."""
    outside = (indices < 0) | (indices >= rows.shape[1])
    places = np.where(outside, 0, indices).astype(np.int64)
    picked = np.take_along_axis(rows, places, 1)
    faults = {
        "outside": outside,
        "repeated": _repeated(indices),
        "value": ~_tied(values, picked),
        "rank": ~_tied(picked, np.take_along_axis(rows, expected, 1)),
    }
    if stable:
        faults |= {"tie": places != expected, "bits": _bits(values) != _bits(picked)}
    return faults


def _described(
    kind: str, position: int, row: Array, values: Array, indices: Array, expected: Array
) -> str:
    """Say what is wrong at the first bad position of a row."""
    index, value, listed = int(indices[position]), values[position], indices.tolist()
    if kind == "outside":
        return f"index {index} is out of range for an axis of {len(row)}"
    if kind == "repeated":
        return f"index {index} is repeated from position {listed.index(index)}"
    if kind == "value":
        return f"the value {value!s} does not match index {index}, which holds {row[index]!s}"
    if kind == "bits":
        got, held = int(_bits(values)[position]), int(_bits(row)[index])
        return f"the value's bits {got:#x} do not match index {index}, which holds {held:#x}"
    if kind == "tie":
        return f"index {index} ties with the lower index {expected[position]}, which goes first"
    rivals = np.flatnonzero(_tied(row, row[expected[position], None]))
    rivals = np.setdiff1d(rivals, indices[:position].astype(np.int64))
    later = np.flatnonzero(np.isin(indices, rivals))
    if later.size:
        better = f"{row[listed[later[0]]]!s} at position {later[0]}"
        return f"wrong order: {value!s} comes before the better {better}"
    return f"missed {row[rivals[0]]!s} at index {rivals[0]}, which beats {value!s} at index {index}"
