"""Ties the values that Go has selected to their input."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from ..._core.torch_private import private
from .onnx import worst

# Torch has few operators for these, so their bits are moved as a signed type's.
_SIGNED = {torch.uint16: torch.int16, torch.uint32: torch.int32, torch.uint64: torch.int64}


class TopK(torch.autograd.Function):
    """The gradient of values that were selected from a plain tensor.

    `gather` would give it too, but it saves the input, which `torch.topk` leaves free to change.
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, call: tuple[tuple[Tensor, Tensor], object]) -> Tensor:
        # Inside a tuple, the values count as made here, and not as an input passed through.
        (values, indices), ctx.layout = call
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
attach = super(torch.autograd.Function, TopK).apply


def picked(x: Tensor, dim: int, indices: Tensor, largest: bool | None = None) -> Tensor:
    """Return the elements at indices along an axis, by operators that have every derivative.

    With `largest`, the index -1 gives the worst value.
    """
    if x.dtype in _SIGNED:
        bits = picked(x.view(_SIGNED[x.dtype]), dim, indices, largest)
        if largest is not None:
            bits = bits.masked_fill(indices < 0, 0 if largest else -1)
        return bits.view(x.dtype)
    if largest is None:
        return _gathered(x, dim, indices.long())
    if x.ndim and x.shape[dim] == 0:  # The spare slots need an element to point at.
        x = x.sum(dim, keepdim=True, dtype=x.dtype)
    values = _gathered(x, dim, indices.clamp(min=0).long())
    return values.masked_fill(indices < 0, worst(x.dtype, largest))


def _gathered(x: Tensor, dim: int, places: Tensor) -> Tensor:
    if x.dtype not in (torch.float16, torch.bfloat16):
        # The gradient of `gather` needs only its input's shape, but forbids changing that input.
        alias: Tensor = private.unsafe_view(x, x.shape)
        return alias.gather(dim, places)
    # `gather` takes these through float32, which changes the bits of a NaN. Indexing is slower.
    if not x.ndim:
        return x.clone()
    key = [
        torch.arange(size, device=x.device).view(-1, *[1] * (x.ndim - 1 - axis))
        for axis, size in enumerate(places.shape)
    ]
    key[dim] = places
    return x[tuple(key)]
