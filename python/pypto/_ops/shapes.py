"""The operations that make a tensor, or give its data another shape."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

from .._core import arguments, scalars
from .._core.arrays import Array
from .._core.enums import DataType
from .._core.errors import ParameterError
from .._tensor import Tensor, plain, shape_of, valid_part
from .._tensor.memory import MOST_AXES, corner
from .._tensor.parameter import Parameter, as_parameter
from .._tensor.results import padded, result, undefined
from .._tensor.tensor import framed
from .._tensor.views import per_axis
from . import accept
from .accept import Scalar
from .broadcasting import Shape, broadcast


def full(
    size: Sequence[int],
    fill_value: Scalar,
    dtype: DataType,
    *,
    valid_shape: Sequence[int] | None = None,
) -> Tensor:
    """Return a tensor whose valid part is `fill_value`, converted as `cast` would."""
    shape = scalars.integers("size", size)
    value = accept.scalar("full", fill_value, arguments.member("dtype", dtype, DataType))
    return _filled(shape, accept.valid_lengths("full", valid_shape, shape), dtype, value)


def _filled(shape: Shape, valid: Shape, dtype: DataType, values: Array) -> Tensor:
    data = undefined(shape, dtype)
    (data if valid == shape else corner(data, valid))[...] = values
    return framed(data, dtype, shape, valid)


def clone(input: Tensor) -> Tensor:
    """Return a copy with the same valid shape."""
    x = accept.tensor("clone", input)
    return result(valid_part(x).copy(), shape_of(x), x._dtype)


def unsqueeze(input: Tensor, dim: int) -> Tensor:
    """Return a copy with an axis of size 1 inserted at `dim`."""
    x = accept.tensor("unsqueeze", input)
    data, shape = valid_part(x), shape_of(x)
    axis = accept.axis("unsqueeze", dim, data.ndim + 1)
    values = data.reshape(_with_axis(data.shape, axis)).copy()
    return result(values, _with_axis(shape, axis), x._dtype)


@functools.lru_cache(256)
def _with_axis(shape: Shape, axis: int) -> Shape:
    return (*shape[:axis], 1, *shape[axis:])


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
    return _filled(sizes, valid, x._dtype, data)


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

    The result is wholly valid unless `valid_shape` says otherwise. With `inplace` it shares the
    memory of an input that is contiguous and wholly valid.
    """
    x = accept.tensor("reshape", input)
    sizes = _resolved(scalars.integers("shape", shape), shape_of(x))
    if arguments.boolean("inplace", inplace):
        if valid_shape is not None:
            raise ParameterError(
                f"reshape takes valid_shape={valid_shape} or inplace=True; leave out one of them"
            )
        if valid_part(x).shape == shape_of(x) and x._data.flags.c_contiguous:
            alias = plain(x._data.reshape(sizes), x._dtype, x.name)
            return as_parameter(alias, x.name, sizes) if isinstance(x, Parameter) else alias
    values = padded(x).reshape(sizes)
    valid = accept.valid_lengths("reshape", valid_shape, sizes)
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
