"""Writes at the places that an index tensor gives. Each makes all its checks before it writes."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from .._core import arguments, settings
from .._core.arrays import Array
from .._core.enums import DataType
from .._core.errors import ParameterError
from .._tensor import Tensor, shape_of, valid_part
from .._tensor.memory import corner
from .._tensor.owners import writable
from .._tensor.parameter import Parameter
from .._tensor.results import result
from .._tensor.tensor import adopt
from . import accept
from .accept import Scalar
from .broadcasting import Shape
from .numerics import computed

_Reduce: TypeAlias = Literal["add", "multiply"] | None

_REDUCTIONS: dict[str, np.ufunc] = {"add": np.add, "multiply": np.multiply}
_INDEX_DTYPES = (DataType.DT_INT32, DataType.DT_INT64)
_ROW_DTYPES = (DataType.DT_INT16, *_INDEX_DTYPES)


def scatter(
    input: Tensor, dim: int, index: Tensor, src: Tensor | Scalar, *, reduce: _Reduce = None
) -> Tensor:
    """Return a copy with `src` at the positions along `dim` that `index` gives.

    For `dim` 1, `out[i][index[i][j]] = src[i][j]` over the index's valid part. With `reduce`,
    each value is added to what is there, or multiplies it.
    """
    positions, values = _update("scatter", input, dim, index, src, reduce)
    return _scattered(input, positions, values)


def scatter_(
    input: Tensor, dim: int, index: Tensor, src: Tensor | Scalar, *, reduce: _Reduce = None
) -> Tensor:
    """Update `input` as `scatter` would a copy, and return it.

    In a kernel this is a `move`: only a parameter's memory is written, never that beneath a view.
    """
    positions, values = _update("scatter_", input, dim, index, src, reduce)
    if isinstance(input, Parameter) or not settings.current().in_kernel:
        writable(input)
        valid_part(input).put(positions, values.copy())  # It may overlap the input.
    else:
        adopt(input, _scattered(input, positions, values))
    return input


def _scattered(input: Tensor, positions: Array, values: Array) -> Tensor:
    data = valid_part(input).copy()
    data.put(positions, values)
    return result(data, shape_of(input), input._dtype)


def _update(
    name: str, input: object, dim: object, index: object, src: object, reduce: object
) -> tuple[Array, Array]:
    """Return the flat positions in the valid part that a scatter changes, and their new values."""
    target = accept.tensor(name, input)
    data, places = (
        valid_part(target),
        valid_part(accept.tensor(name + "'s index", index, _INDEX_DTYPES)),
    )
    values = valid_part(accept.like(name, src, target._dtype))
    axis = accept.axis(name, dim, data.ndim)
    if frame := target._frame:  # Lines outside the input's valid shape hold nothing to update.
        _check_covers(name, "input", frame.shape, places.shape, axis)
        places = corner(places, (*data.shape[:axis], places.shape[axis], *data.shape[axis + 1 :]))
    before, after = _lines(name, data.shape, places.shape, axis)
    if isinstance(src, Tensor):
        _check_covers(name, "valid src", values.shape, places.shape)
        values = corner(values, places.shape)
    try:
        positions: Any = np.ravel_multi_index((*before, places, *after), data.shape)
    except ValueError:
        _check_range(name, places, data.shape[axis])
        raise
    if reduce is not None:
        fold = _REDUCTIONS[arguments.one_of(f"{name}'s reduce", reduce, _REDUCTIONS)]
        values = computed(_folded, (data, values), None, target._dtype, positions, fold)._data
    return positions, values


def _folded(data: Array, values: Array, positions: Array, fold: np.ufunc) -> Any:
    totals = data.flatten()
    fold.at(totals, positions, values)
    return totals[positions]


@functools.lru_cache(16)
def _lines(name: str, shape: Shape, index: Shape, axis: int) -> tuple[Sequence[Array], ...]:
    """Return the coordinates of an index's elements on the axes before and after one."""
    _check_covers(name, "input", shape, index, axis)
    grid = np.indices(index, sparse=True)
    return grid[:axis], grid[axis + 1 :]


def _check_covers(
    name: str, operand: str, shape: Shape, index: Shape, except_on: int | None = None
) -> None:
    if len(shape) != len(index) or any(
        index[axis] > size for axis, size in enumerate(shape) if axis != except_on
    ):
        raise ParameterError(
            f"{name}'s valid index of shape {list(index)} does not fit the {operand} of shape "
            f"{list(shape)}; give it as many axes, and no longer ones"
        )


def _check_range(name: str, places: Array, length: int) -> None:
    if (outside := (places < 0) | (places >= length)).any():
        raise ParameterError(
            f"{name} got the index {places[outside][0]} for a valid length of {length}; "
            "use indices from 0 and below that"
        ) from None


def scatter_update(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """Write rows into a paged cache, in place, and return the cache. `dim` is -2.

    `index`, of shape [b, s], gives each row of `src` its flat row of `input`. Those are
    [b * s, d] and [rows, d], or [b, s, 1, d] and [blocks, size, 1, d].
    """
    name = "scatter_update"
    cache, slots = accept.tensor(name, input), accept.tensor(f"{name}'s index", index, _ROW_DTYPES)
    source = accept.like(name, accept.tensor(name, src), cache._dtype)
    _check_paged(cache, arguments.integer("dim", dim), slots, source)
    places, values, room = valid_part(slots), valid_part(source), valid_part(cache).shape
    # The rows of `src` that are valid, and have a valid index.
    rows = np.indices(places.shape).reshape(2, -1)
    origins = rows if values.ndim == 4 else (rows[:1] * shape_of(slots)[1] + rows[1:])
    is_valid = (values.shape[: len(origins)] > origins.T).all(1)
    pages = shape_of(cache)[: len(origins)]
    flat = places.ravel()[is_valid].astype(np.int64)
    _check_range(name, flat, math.prod(pages))
    targets = divmod(flat, pages[1]) if len(pages) == 2 else (flat,)
    if (outside := (np.transpose(targets) >= room[: len(pages)]).any(1)).any():
        raise ParameterError(
            f"{name} got the index {flat[outside][0]}, a row outside the input's valid shape "
            f"{cache.valid_shape}; use rows within it"
        )
    columns = tuple(map(slice, np.minimum(room, values.shape)[len(pages) :]))
    writable(cache)[(*targets, *columns)] = values[(*origins[:, is_valid], *columns)]
    return cache


def _check_paged(cache: Tensor, dim: int, index: Tensor, src: Tensor) -> None:
    if dim != -2:
        raise ParameterError(f"scatter_update got dim={dim}; it writes whole rows, so use dim=-2")
    shape, slots = shape_of(cache), shape_of(index)
    if len(slots) != 2 or not (len(shape) == 2 or (len(shape) == 4 and shape[2] == 1)):
        raise ParameterError(
            f"scatter_update got the input {cache.shape} and the index {index.shape}; "
            "reshape them to [rows, d] or [blocks, size, 1, d], and to [b, s]"
        )
    wanted = [math.prod(slots), shape[1]] if len(shape) == 2 else [*slots, *shape[2:]]
    if list(shape_of(src)) != wanted:
        raise ParameterError(
            f"scatter_update got the src {src.shape} for the input {cache.shape} and the index "
            f"{index.shape}; give it the shape {wanted}"
        )
