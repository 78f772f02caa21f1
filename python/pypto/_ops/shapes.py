"""The operations that give a tensor's data another shape."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

import numpy as np

from .._core import arguments, scalars
from .._core.errors import ParameterError
from .._tensor import Tensor, plain, shape_of, valid_part
from .._tensor.memory import MOST_AXES, corner
from .._tensor.parameter import Parameter, as_parameter
from .._tensor.results import filled, padded, result
from .._tensor.slicing import EVERYTHING
from .._tensor.views import per_axis
from . import accept
from .broadcasting import Shape, broadcast

_MOST_TRANSPOSED_AXES = 5
_MOST_JOINED = 128


def clone(input: Tensor) -> Tensor:
    """Return a copy with the same valid shape."""
    x = accept.tensor("clone", input)
    return result(valid_part(x).copy(), shape_of(x), x._dtype)


def unsqueeze(input: Tensor, dim: int) -> Tensor:
    """Return a copy with an axis of size 1 inserted at `dim`."""
    x = accept.tensor("unsqueeze", input)
    data = valid_part(x)
    axis = accept.axis("unsqueeze", dim, data.ndim + 1)
    values = data[(EVERYTHING,) * axis + (None,)].copy()
    if not (frame := x._frame):
        return plain(values, x._dtype)
    return result(values, (*frame.shape[:axis], 1, *frame.shape[axis:]), x._dtype)


def expand_clone(
    input: Tensor, shape: Sequence[int], *, valid_shape: Sequence[int] | None = None
) -> Tensor:
    """Return a copy whose axes of size 1 are stretched to `shape`."""
    x = accept.tensor("expand_clone", input)
    data, old = valid_part(x), shape_of(x)
    sizes = per_axis("shape", shape, data.ndim)
    valid = _stretched(old, data.shape, sizes)
    if valid_shape is not None:
        valid = accept.valid_lengths("expand_clone", valid_shape, sizes)
    if data.shape != old or valid != sizes:
        data = corner(padded(x), valid)
    return filled(sizes, valid, x._dtype, data)


@functools.lru_cache(256)
def _stretched(old: Shape, valid: Shape, new: Shape) -> Shape:
    """Return what a valid shape becomes when a tensor is expanded."""
    if any(before not in (1, after) for before, after in zip(old, new, strict=True)):
        raise ParameterError(
            f"expand_clone cannot turn {list(old)} into {list(new)}; stretch only axes of size 1"
        )
    return broadcast("expand_clone", (old, valid), (new, new))[1]


def reshape(
    input: Tensor,
    shape: Sequence[int],
    *,
    valid_shape: Sequence[int] | None = None,
    inplace: bool = False,
) -> Tensor:
    """Return a row-major copy of the declared shape in a new one, which may have one -1.

    The result is wholly valid unless `valid_shape` says otherwise. If that has as many elements
    as the input's valid part, it gets exactly those. With `inplace` the result shares the memory
    of an input that is contiguous and wholly valid.
    """
    x = accept.tensor("reshape", input)
    data, old = (frame.valid, frame.shape) if (frame := x._frame) else (x._data, x._data.shape)
    sizes = _resolved(scalars.integers("shape", shape), old)
    if inplace is not False and arguments.boolean("inplace", inplace):
        if valid_shape is not None:
            raise ParameterError(
                f"reshape takes valid_shape={valid_shape} or inplace=True; leave out one of them"
            )
        if data.shape == old and data.flags.c_contiguous:
            alias = plain(data.reshape(sizes), x._dtype, x.name)
            return as_parameter(alias, x.name, sizes) if isinstance(x, Parameter) else alias
    valid = accept.valid_lengths("reshape", valid_shape, sizes)
    if data.size == math.prod(valid):
        return result(data.copy().reshape(valid), sizes, x._dtype)
    values = padded(x).reshape(sizes)
    return result(values if valid == sizes else corner(values, valid), sizes, x._dtype)


@functools.lru_cache(256)
def _resolved(sizes: Shape, old: Shape) -> Shape:
    """Return the sizes with their -1 worked out, if they hold as many elements as `old`."""
    count, new = math.prod(old), sizes
    if sizes.count(-1) == 1 and (others := -math.prod(sizes)) > 0:
        new = tuple(count // others if size == -1 else size for size in sizes)
    if math.prod(new) != count or (new and min(new) < 0) or len(new) > MOST_AXES:
        raise ParameterError(
            f"reshape cannot turn {list(old)} into {list(sizes)}; give up to {MOST_AXES} sizes "
            f"whose product is {count}, of which one may be -1"
        )
    return new


def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """Return a copy with two axes swapped, in the valid shape too."""
    x = accept.tensor("transpose", input)
    data, shape = valid_part(x), list(shape_of(x))
    if data.ndim > _MOST_TRANSPOSED_AXES:
        raise ParameterError(
            f"transpose takes up to {_MOST_TRANSPOSED_AXES} axes, not the shape {shape}; "
            "merge some with reshape"
        )
    a, b = accept.axis("transpose", dim0, data.ndim), accept.axis("transpose", dim1, data.ndim)
    shape[a], shape[b] = shape[b], shape[a]
    return result(data.swapaxes(a, b).copy(), tuple(shape), x._dtype)


def concat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Join 2 to 128 tensors, each wholly valid along `dim` and alike on the other axes."""
    if not isinstance(tensors, list | tuple):
        raise TypeError(f"concat takes a list of Tensors, not {arguments.described(tensors)}")
    if not 2 <= len(tensors) <= _MOST_JOINED:
        raise ParameterError(f"concat got {len(tensors)} tensors; give it 2 to {_MOST_JOINED}")
    first = accept.tensor("concat", tensors[0])
    axis = accept.axis("concat", dim, first.dim)
    for each in tensors:
        _check_joins(
            accept.like("concat", accept.tensor("concat", each), first._dtype), first, axis
        )
    values, shape = np.concatenate([valid_part(each) for each in tensors], axis), shape_of(first)
    joined = (*shape[:axis], values.shape[axis], *shape[axis + 1 :])
    return result(np.ascontiguousarray(values), joined, first._dtype)


def _check_joins(tensor: Tensor, first: Tensor, axis: int) -> None:
    extents, wanted = ([*zip(shape_of(t), t.valid_shape, strict=True)] for t in (tensor, first))
    if len(extents) != len(wanted) or any(
        extent != wanted[at] for at, extent in enumerate(extents) if at != axis
    ):
        raise ParameterError(
            f"concat cannot join the shape {first.shape}, valid {first.valid_shape}, and the shape "
            f"{tensor.shape}, valid {tensor.valid_shape}; make both equal but on axis {axis}"
        )
    size, length = extents[axis]
    if length != size:
        raise ParameterError(
            f"concat got a tensor with only {length} of {size} valid on axis {axis}; "
            "slice it to that length, or place the parts with assemble"
        )
