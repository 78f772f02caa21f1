"""`assemble` and `move`. Each makes all its checks before it writes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, overload

from .._core import arguments
from .._core.arrays import Array
from .._core.errors import ParameterError
from .._tensor import Tensor, method, shape_of, slicing, valid_part
from .._tensor.memory import corner
from .._tensor.owners import writable
from .._tensor.parameter import Parameter
from .._tensor.tensor import adopt
from .._tensor.views import per_axis
from . import accept
from .shapes import clone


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
        paste(values, slicing.window(starts, values.shape), target)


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


def paste(values: Array, window: tuple[Any, ...], dst: Tensor) -> None:
    """Write as much of an array as fits into a tensor's memory, at a window of its shape."""
    room = writable(dst)[window]
    room[...] = values if room.shape == values.shape else corner(values, room.shape)


@method
def move(self: Tensor, other: Tensor) -> None:
    """Become a copy of `other`. A kernel's parameter writes it to the caller's memory instead."""
    source = accept.tensor("move", other)
    if not isinstance(self, Parameter):
        adopt(self, clone(source))
        return
    accept.like(f"a move into the parameter {self.name!r}", source, self._dtype)
    values, shape = valid_part(source), shape_of(self)
    if shape_of(source) != shape:
        if values.shape != shape_of(source) or values.size != math.prod(shape):
            raise ParameterError(
                f"cannot move the shape {source.shape}, valid {source.valid_shape}, into the "
                f"parameter {self.name!r} of shape {self.shape}; give it that shape or as many "
                "elements, all valid, or write a part with assemble"
            )
        values = values.reshape(shape)
    paste(values, slicing.window((0,) * len(shape), values.shape), self)
