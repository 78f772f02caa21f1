"""The operations that change a tensor. Each makes all its checks before it writes."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, overload

import numpy as np

from .._core import arguments
from .._core.arrays import Array
from .._core.enums import DataType
from .._core.errors import ParameterError
from .._tensor import Tensor, method, shape_of, valid_part
from .._tensor.memory import corner
from .._tensor.parameter import Parameter
from .._tensor.tensor import adopt
from .._tensor.views import per_axis, window, writable
from . import accept
from .accept import Scalar
from .broadcasting import Shape
from .shapes import clone

_INDEX_DTYPES = (DataType.DT_INT32, DataType.DT_INT64)


@overload
def assemble(src: Tensor, offsets: Sequence[int], dst: Tensor, parallel: bool = False) -> None: ...
@overload
def assemble(
    src: Sequence[tuple[Tensor, Sequence[int]]], /, dst: Tensor, parallel: bool = False
) -> None: ...
def assemble(src: Any, offsets: Any = None, dst: Any = None, parallel: Any = False) -> None:  # type: ignore[misc]
    """Copy the valid part of `src` into `dst` at `offsets`, dropping what falls outside.

    `assemble([(src, offsets), ...], dst)` copies each in turn. `parallel` has no effect.
    """
    pieces = src if isinstance(src, (list, tuple)) else [(src, offsets)]
    if pieces is src and offsets is not None:  # The other arguments come one place earlier.
        dst, parallel = offsets, parallel if dst is None else dst
    arguments.boolean("parallel", parallel)
    target = accept.tensor("assemble's dst", dst)
    checked = [_piece(piece, target) for piece in pieces]
    for values, starts in checked:
        paste(values, starts, target)


def _piece(piece: object, dst: Tensor) -> tuple[Array, Sequence[int]]:
    if not isinstance(piece, (list, tuple)) or len(piece) != 2:
        raise TypeError(f"assemble takes (src, offsets) pairs, not {arguments.described(piece)}")
    src = accept.tensor("assemble", piece[0])
    rank = dst._data.ndim
    return source_for(dst, src, rank), per_axis("offsets", piece[1], rank)


def source_for(dst: Tensor, src: Tensor, rank: int) -> Array:
    """Return the valid part of a tensor that is to be assembled along so many axes of `dst`."""
    values = valid_part(accept.like("assemble", src, dst._dtype))
    if values.ndim != rank:
        raise ParameterError(
            f"assemble into {dst.shape} takes {rank} axes here, not the shape {src.shape}; "
            "reshape or unsqueeze the source"
        )
    return values


def paste(values: Array, starts: Sequence[int], dst: Tensor) -> None:
    """Write as much of an array as fits into a tensor's memory."""
    room = window(writable(dst), starts, values.shape)
    room[...] = values if room.shape == values.shape else corner(values, room.shape)


@method
def move(self: Tensor, other: Tensor) -> None:
    """Become a copy of `other`. A kernel's parameter writes it to the caller's memory instead."""
    source = accept.tensor("move", other)
    if not isinstance(self, Parameter):
        adopt(self, clone(source))
        return
    accept.like(f"a move into the parameter {self.name!r}", source, self._dtype)
    if shape_of(source) != shape_of(self):
        raise ParameterError(
            f"cannot move the shape {source.shape} into the parameter {self.name!r} of shape "
            f"{self.shape}; make them equal, or write a part with assemble"
        )
    paste(valid_part(source), (0,) * self.dim, self)


def scatter_(input: Tensor, dim: int, index: Tensor, src: Tensor | Scalar) -> Tensor:
    """Write `src` at the positions along `dim` that `index` gives, and return `input`.

    For `dim` 1, `input[i][index[i][j]] = src[i][j]` over the index's valid part.
    """
    target = accept.tensor("scatter_", input)
    places = valid_part(accept.tensor("scatter_'s index", index, _INDEX_DTYPES))
    values = valid_part(accept.like("scatter_", src, target._dtype))
    data = valid_part(target)
    axis = accept.axis("scatter_", dim, data.ndim)
    writable(target)
    _check_covers("input", shape_of(target), places.shape, axis)
    if target._frame:  # Lines outside the input's valid shape hold nothing to update.
        places = corner(places, (*data.shape[:axis], places.shape[axis], *data.shape[axis + 1 :]))
    if isinstance(src, Tensor):
        _check_covers("valid src", values.shape, places.shape)
        values = corner(values, places.shape).copy()  # It may overlap the input.
    key: list[Any] = list(_grid(places.shape))
    key[axis] = _positions(places, data.shape[axis])
    data[tuple(key)] = values
    return target


@functools.lru_cache(16)
def _grid(shape: Shape) -> tuple[Array, ...]:
    return np.indices(shape, sparse=True)


@functools.lru_cache(256)
def _check_covers(name: str, shape: Shape, index: Shape, except_on: int | None = None) -> None:
    if len(shape) != len(index) or any(
        index[axis] > size for axis, size in enumerate(shape) if axis != except_on
    ):
        raise ParameterError(
            f"scatter_'s valid index of shape {list(index)} does not fit the {name} of shape "
            f"{list(shape)}; give it as many axes, and no longer ones"
        )


def _positions(places: Array, length: int) -> Array:
    positions = places.astype(np.intp)
    outside = positions.view(np.uintp) >= length  # A negative one reads as huge.
    if np.count_nonzero(outside):
        raise ParameterError(
            f"scatter_ got the index {positions[outside][0]} for a valid length of {length}; "
            "use indices from 0 and below that"
        )
    return positions
