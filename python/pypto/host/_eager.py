"""Selection from a plain tensor, past torch's dispatcher: Go reads and writes by address."""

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
from .._tensor import TopKResult
from ._operands import as_array
from ._options import Fields, row_limits
from ._request import REMEMBERED_REQUESTS, request_for

_Sizes = tuple[int, ...]
_new_tuple = tuple.__new__


def select_plain(x: Tensor, options: Fields, lengths: Any) -> TopKResult[Tensor]:
    """Run a call on a dense CPU tensor, of which torch sees only the gradient."""
    whole, dtype, address = x.shape, x.dtype, x.data_ptr()
    request, shape, strides, index_type, size = _request_at(whole, x.stride(), dtype, options)
    if (address % size or address == x.storage_offset() * size) and x.numel():
        # Its memory is unaligned or missing.
        return select_plain(in_memory(x).clone(), options, lengths)
    limits = 0 if lengths is None else row_limits(as_array("lengths", lengths), whole, options[1])
    values = empty_strided(shape, strides, dtype)
    indices = empty_strided(shape, strides, index_type)
    try:
        go.HostTopKAt(request, address, limits, values.data_ptr(), indices.data_ptr())
    except RuntimeError as error:
        raise translated(error) from None
    if x.requires_grad:
        values = _attach_gradient(x, (values, indices, (whole, options[1], lengths is not None)))
    return _new_tuple(TopKResult, (values, indices))


@lru_cache(REMEMBERED_REQUESTS)
def _request_at(
    shape: _Sizes, strides: _Sizes, dtype: torch.dtype, options: Fields
) -> tuple[Array, _Sizes, _Sizes, torch.dtype, int]:
    """Return Go's vector, the results' shape and strides, the indices' dtype, and x's itemsize."""
    request, result, value, index = request_for(tuple(shape), numpy_dtype(dtype), options)
    steps = row_major_strides(result)
    layouts = (shape, strides, value), (result, steps, value), (result, steps, index)
    fields = request.tolist()
    for sizes, distances, element in layouts:  # To Go, a scalar is a vector of one.
        fields += sizes or [1]
        fields += [distance * element.itemsize for distance in distances or [1]]
    return vector(fields), result, steps, TORCH_DTYPES[options[-1]], value.itemsize


class TopK(torch.autograd.Function):
    """Ties values that Go has selected to their input.

    `gather` would too, but it saves the input, which `torch.topk` leaves free to change.
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, call: tuple[Tensor, Tensor, object]) -> Tensor:
        # Inside a tuple, the values count as made here, and not as an input passed through.
        values, indices, ctx.layout = call
        ctx.save_for_backward(indices)
        return values

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        shape, dim, is_ragged = ctx.layout
        places = ctx.saved_tensors[0].long()
        if is_ragged:
            gradient, places = gradient.where(places >= 0, 0), places.clamp(min=0)
        return gradient.new_zeros(shape).scatter_add_(dim, places, gradient), None


# Function.apply, less the microseconds that some releases spend on preparing for torch.func.
_attach_gradient = super(torch.autograd.Function, TopK).apply
