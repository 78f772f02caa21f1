"""The whole jobs' torch tensors, which Go reaches by address. Imported when the first arrives."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import torch
from torch import Tensor

from .._core.arrays import DATA_TYPES, Array
from .._core.bridge import vector
from .._core.enums import DataType
from .._core.errors import ParameterError
from .._core.torch_memory import (
    TORCH_DTYPES,
    empty_strided,
    is_plain,
    numpy_dtype,
    row_major_strides,
)

_Sizes = tuple[int, ...]


def by_address(x: Tensor, plain: bool) -> tuple[int, Array, DataType, _Sizes] | None:
    """Return a tensor as an operand, unless it is unusual or its memory is unaligned or missing."""
    if not (plain or is_plain(x)):
        return None
    layout, element, shape, size = _layout(x.shape, x.stride(), x.dtype)
    address = x.data_ptr()
    if address % size or address == x.storage_offset() * size:
        return None
    return address, layout, element, shape


@lru_cache(256)
def _layout(
    shape: _Sizes, strides: _Sizes, dtype: torch.dtype
) -> tuple[Array, DataType, _Sizes, int]:
    size = dtype.itemsize
    layout = vector([*shape, *(stride * size for stride in strides)])
    return layout, DATA_TYPES[numpy_dtype(dtype)], tuple(shape), size


def outputs(shape: _Sizes, first: DataType, second: DataType) -> tuple[Any, int, int]:
    """Return a pair of new tensors, and their addresses."""
    strides = row_major_strides(shape)
    a = empty_strided(shape, strides, TORCH_DTYPES[first])
    b = empty_strided(shape, strides, TORCH_DTYPES[second])
    return (a, b), a.data_ptr(), b.data_ptr()


def differentiable(best: Tensor, x: Tensor, indices: Tensor) -> Tensor:
    """Return values that Go selected, picked again by torch if autograd may follow x."""
    if x.is_floating_point() and (x.requires_grad or not is_plain(x)):
        return x[indices].where(indices >= 0, best)
    return best


def draw(generator: torch.Generator | None, rows: _Sizes) -> Any:
    """Return a float64 from [0, 1) for each row: a tensor, or a number for a single row."""
    draws = empty_strided(rows, row_major_strides(rows), torch.float64)
    if generator is None:
        draws.uniform_()
    elif generator.device.type == "cpu":
        draws.uniform_(generator=generator)
    else:
        raise ParameterError(f"rng is on the device {generator.device}; use torch.Generator()")
    return draws.item() if rows in ((), (1,)) else draws
