"""Views and slices, which share their input's memory even where they overhang it."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from sys import modules
from typing import Any

import numpy as np

from .._core import arguments, arrays, containers, scalars
from .._core.dynamo import DYNAMO, is_watched, untraced
from .._core.enums import DataType
from .._core.errors import ParameterError
from . import slicing
from .convert import as_tensor
from .memory import corner, zeros
from .owners import writable
from .tensor import Tensor, TensorLike, framed, plain, shape_of, valid_part


def per_axis(name: str, values: object, rank: int) -> tuple[int, ...]:
    """Return one size or offset for each axis."""
    numbers = scalars.integers(name, values)
    if len(numbers) == rank:
        for number in numbers:  # Several times quicker than `min`, for so few.
            if number < 0:
                break
        else:
            return numbers
    raise ParameterError(f"{name} is {list(numbers)}; give {rank} entries, none of them negative")


def _over(input: TensorLike) -> Tensor:
    """Wrap an array. If that takes a copy, make it read-only, as a write to it would be lost."""
    tensor = as_tensor(input)
    if input.is_neg() if arrays.is_torch(input) else arrays.needs_copy(np.asarray(input)):
        tensor._data.flags.writeable = False
    return tensor


def view(
    input: TensorLike,
    shape: Sequence[int] | None = None,
    offsets: Sequence[int] | None = None,
    *,
    valid_shape: Sequence[int] | None = None,
    dtype: DataType | None = None,
) -> Tensor:
    """Return the window of `shape` at `offsets`, sharing memory. It may overhang the input.

    Its valid shape is by default the part that is valid in the input. With `dtype` alone, return
    the same bytes as that type, with the last axis rescaled.
    """
    if DYNAMO in modules and is_watched():  # As `opaque` does, without its frame.
        return untraced(view)(input, shape, offsets, valid_shape=valid_shape, dtype=dtype)
    source = input if isinstance(input, Tensor) else _over(input)
    if dtype is not None:
        if not (shape is offsets is valid_shape is None):
            raise TypeError(f"view takes a window or dtype={dtype}, not both; call it twice")
        return _reinterpreted(source, arguments.member("dtype", dtype, DataType))
    rank = source._data.ndim
    sizes, starts = per_axis("shape", shape, rank), per_axis("offsets", offsets, rank)
    window = slicing.window(starts, sizes)
    data = source._data[window]
    if valid_shape is None:
        valid = source._frame.valid[window].shape if source._frame else data.shape
    else:
        valid = per_axis("valid_shape", valid_shape, rank)
        if valid != data.shape and any(map(operator.gt, valid, data.shape)):
            raise ParameterError(
                f"valid_shape={list(valid)} exceeds the window {list(sizes)} at {list(starts)} "
                f"of the input {source.shape}; use at most {list(data.shape)}"
            )
    if not source._frame and valid == sizes:
        return plain(data, source._dtype, source.name)
    return framed(data, source._dtype, sizes, valid, source.name, source.format)


def _reinterpreted(source: Tensor, dtype: DataType) -> Tensor:
    element, data, shape = arrays.NUMPY_DTYPES[dtype], source._data, shape_of(source)
    valid, old, new = valid_part(source).shape, data.itemsize, element.itemsize
    if old != new:
        if not shape or shape[-1] * old % new:
            raise ParameterError(
                f"view cannot read the shape {source.shape} of {source._dtype.name} as "
                f"{dtype.name}; give it a last axis of a multiple of {new} bytes"
            )
        shape, valid = ((*sizes[:-1], sizes[-1] * old // new) for sizes in (shape, valid))
        data = data[..., : data.shape[-1] * old // new * new // old]
    try:
        shared = data.view(element)
    except ValueError:  # The last axis has gaps.
        shared = None
    if shared is None or not shared.flags.aligned:
        shared = data.copy().view(element)
        shared.flags.writeable = False  # A write to the copy would be lost.
    return framed(shared, dtype, shape, valid, source.name, source.format)


def sliced(
    tensor: Tensor, entries: slicing.Entries, cut: Callable[[slice, int, int, int], slicing.Cut]
) -> Tensor:
    """Return the part of a tensor that a key selects. `cut` says what a slice means."""
    axes = zip(shape_of(tensor), tensor._data.shape, valid_part(tensor).shape, strict=True)
    key: list[Any] = []
    shape, valid, is_held, is_valid = [], [], True, True
    for entry in entries:
        if isinstance(entry, int):
            size, held, length = next(axes)
            key.append(index := slicing.position(entry, size))
            is_held, is_valid = is_held and index < held, is_valid and index < length
        else:
            memory, size, length = (None, 1, 1) if entry is None else cut(entry, *next(axes))
            key.append(memory)
            shape.append(size)
            valid.append(length)
    nothing = (0,) * len(shape)
    data = tensor._data[(*key, ...)] if is_held else zeros(nothing, tensor._dtype)
    lengths = tuple(valid) if is_valid else nothing
    return framed(data, tensor._dtype, tuple(shape), lengths, tensor.name, tensor.format)


def fill(tensor: Tensor, key: tuple[Any, ...], data: Any) -> None:
    """Assign as NumPy does, broadcasting and converting."""
    whole = tensor.numpy()
    if isinstance(data, np.ndarray) and not np.any(getattr(data, "mask", False)):
        data = np.asarray(data)  # A mask that hides nothing can go.
    # Python's numbers and lists go straight to the dtype, which refuses those out of its range.
    data = scalars.unboxed(data)
    is_container = hasattr(data, "__array__") or hasattr(data, "toarray")
    source = containers.to_array("data", data) if is_container else data
    try:
        with np.errstate(invalid="raise" if whole.dtype.kind in "iu" else None):
            # Converted first, so that a refused value leaves the tensor as it was.
            values, room = np.asarray(source, whole.dtype), whole[key].shape
        np.broadcast_to(values, (1,) * (values.ndim - len(room)) + room)
    except (ValueError, OverflowError, FloatingPointError) as error:
        raise ParameterError(
            f"cannot fill the shape {list(whole[key].shape)} of {tensor.dtype} "
            f"from {arguments.described(data)} ({error}); pass numbers that fit both"
        ) from None
    memory = writable(tensor)
    whole[key] = values.reshape(values.shape[max(values.ndim - len(room), 0) :])
    if whole.shape != memory.shape:
        memory[...] = corner(whole, memory.shape)
