"""`reference_topk`: the ranking of every row, in plain NumPy."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, TypeAlias, get_args

import numpy as np

from .._core import arguments, arrays, containers
from .._core.arrays import Array
from .._core.dynamo import opaque
from .._core.errors import ParameterError
from .._tensor import Tensor, TopKResult, valid_part

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

NaNOrder: TypeAlias = Literal["first", "largest", "last"]


@opaque
def reference_topk(
    x: ArrayLike, k: int, dim: int = -1, largest: bool = True, nan: NaNOrder = "first"
) -> TopKResult[Array]:
    """Return the top k by a stable sort of every row, as NumPy arrays with int64 indices.

    `nan` is as in `pypto.host.topk`; the default is `pypto.topk`'s order. Of a Tensor, only the
    valid part counts, and slots past its valid length get the worst value and the index -1.
    """
    array = numbers("x", x)
    k, axis = arguments.integer("k", k), axis_of(dim, array)
    if not 0 <= k <= (length := declared_length(x, array, axis)):
        raise ParameterError(f"k={k} is out of range for an axis of {length}; use 0 to {length}")
    rows = np.atleast_1d(array)
    filled = min(k, rows.shape[axis]) if array.ndim else 1
    indices = ranking(rows, axis, largest, nan).take(np.arange(filled), axis)
    values = np.take_along_axis(rows, indices, axis)
    if k > filled:
        rest = (*rows.shape[:axis], k - filled, *rows.shape[axis + 1 :])
        values = np.concatenate([values, np.full(rest, worst(rows.dtype, largest))], axis)
        indices = np.concatenate([indices, np.full(rest, -1)], axis)
    shape = indices.shape if array.ndim else ()
    return TopKResult(values.reshape(shape), indices.reshape(shape))


def numbers(name: str, value: object) -> Array:
    """Return any input as an array; of a Tensor, the valid part."""
    given = valid_part(value) if isinstance(value, Tensor) else containers.to_array(name, value)
    return arrays.readable(given)[0]


def declared_length(x: object, array: Array, axis: int) -> int:
    """Return the greatest k: the axis's size, of which a Tensor's array may hold only a part."""
    return int((x if isinstance(x, Tensor) else array).shape[axis]) if array.ndim else 1


def worst(dtype: np.dtype[Any], largest: object) -> Array:
    """Return the value that loses to every other."""
    least, greatest = (False, True) if dtype.kind == "b" else (-np.inf, np.inf)
    if dtype.kind in "iu":
        least, greatest = np.iinfo(dtype).min, np.iinfo(dtype).max
    return np.array(least if largest else greatest, dtype)


def axis_of(dim: object, array: Array) -> int:
    axis, rank = arguments.integer("dim", dim), max(array.ndim, 1)
    if not -rank <= axis < rank:
        raise ParameterError(
            f"dim={axis} is out of range for the shape {list(array.shape)}; "
            f"use {-rank} to {rank - 1}"
        )
    return axis % rank


def is_float(array: Array) -> bool:
    return array.dtype.kind not in "biu"  # bfloat16 has no kind of its own.


def widened(array: Array) -> Array:
    with np.errstate(invalid="ignore"):  # Signalling NaNs.
        return array.astype(np.float64)


def ranking(array: Array, axis: int, largest: object, nan: object) -> Array:
    """Return the indices of each whole row, best first."""
    descending, nan = (
        arguments.boolean("largest", largest),
        arguments.one_of("nan", nan, get_args(NaNOrder)),
    )
    if array.dtype == bool:  # NumPy sorts by the byte, which in a view may be above 1.
        array = array.view(np.uint8) != 0
    if not is_float(array):
        # Inverting the bits reverses the order, and unlike negation cannot overflow.
        return np.argsort(~array if descending else array, axis, kind="stable")
    wide = widened(array)
    is_nan = np.isnan(wide)
    wide[is_nan] = 0
    nan_leads = nan == "first" or (nan == "largest" and descending)
    order: Array = np.lexsort((-wide if descending else wide, is_nan ^ nan_leads), axis)
    return order
