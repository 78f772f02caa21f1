"""The one rule by which operands' shapes and valid shapes give a result's."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from .._core.arrays import Array
from .._core.errors import ParameterError
from .._tensor import Tensor
from .._tensor.memory import corner

Shape: TypeAlias = tuple[int, ...]


@functools.lru_cache(1024)  # A kernel's loop asks the same few questions over and over.
def broadcast(operation: str, *operands: tuple[Shape, Shape]) -> tuple[Shape, Shape]:
    """Return the shape and the valid shape that follow from those of the operands.

    The shapes broadcast as in NumPy. Along each axis, what is valid in every operand is valid.
    """
    try:
        shape = np.broadcast_shapes(*(sizes for sizes, _ in operands))
    except ValueError:
        shapes = " and ".join(str(list(sizes)) for sizes, _ in operands if sizes)
        raise ParameterError(
            f"{operation} cannot broadcast {shapes}; "
            "counting from the last axis, the sizes must be equal or 1"
        ) from None
    valid = list(shape)
    for sizes, lengths in operands:
        for axis in range(-len(sizes), 0):
            stretch = shape[axis] if sizes[axis] == 1 else 1
            valid[axis] = min(valid[axis], lengths[axis] * stretch)
    return shape, tuple(valid)


def aligned(operation: str, tensors: Sequence[Tensor]) -> tuple[Shape, list[Array]]:
    """Return the result's shape, and the operands' data, which broadcasts to its valid shape."""
    parts, extents = [], []
    for tensor in tensors:
        frame = tensor._frame
        parts.append(part := frame.valid if frame else tensor._data)
        valid = part.shape
        extents.append((frame.shape if frame else valid, valid))
    shape, valid = broadcast(operation, *extents)
    if valid != shape:
        parts = [corner(part, valid[len(valid) - part.ndim :]) for part in parts]
    return shape, parts
