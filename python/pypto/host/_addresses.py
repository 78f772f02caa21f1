"""Selection from a plain tensor into new ones, which Go reaches by their addresses."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import torch
from torch import Tensor

from .._core.arrays import Array
from .._core.bridge import vector
from .._core.errors import translated
from .._core.native import go
from .._core.torch_kinds import in_memory
from .._core.torch_memory import TORCH_DTYPES, empty_strided, numpy_dtype, row_major_strides
from ._operands import as_array
from ._options import Fields, row_limits
from ._request import REMEMBERED_REQUESTS, request_for

_Sizes = tuple[int, ...]


def select_plain(x: Tensor, options: Fields, lengths: Any) -> tuple[Tensor, Tensor]:
    """Run a call on a dense CPU tensor, unseen by torch."""
    dtype, address = x.dtype, x.data_ptr()
    request, shape, strides, index_type, size = _request_at(x.shape, x.stride(), dtype, options)
    if (address % size or address == x.storage_offset() * size) and x.numel():
        # Its memory is unaligned or missing.
        return select_plain(in_memory(x).clone(), options, lengths)
    if lengths is not None:
        lengths = row_limits(as_array("lengths", lengths), x.shape, options[1])
    ends = 0 if lengths is None else lengths
    values = empty_strided(shape, strides, dtype)
    indices = empty_strided(shape, strides, index_type)
    try:
        go.HostTopKAt(request, address, ends, values.data_ptr(), indices.data_ptr())
    except RuntimeError as error:
        raise translated(error) from None
    return values, indices


@lru_cache(REMEMBERED_REQUESTS)
def _request_at(
    shape: _Sizes, strides: _Sizes, dtype: torch.dtype, options: Fields
) -> tuple[Array, _Sizes, _Sizes, torch.dtype, int]:
    """Return Go's vector, the results' shape and strides, the indices' dtype, and x's itemsize."""
    request, result, value, index = request_for(tuple(shape), numpy_dtype(dtype), options)
    steps = row_major_strides(result)
    fields = request.tolist()
    for sizes, distances, element in (
        (shape, strides, value),
        (result, steps, value),
        (result, steps, index),
    ):
        fields += sizes or [1]
        fields += [distance * element.itemsize for distance in distances or [1]]
    return vector(fields), result, steps, TORCH_DTYPES[options[-1]], value.itemsize
