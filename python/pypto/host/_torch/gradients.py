"""Ties the values that Go has selected to their input."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from ..._core.torch_private import private
from . import onnx

# Torch has few operators for these, so their bits are moved as a signed type's.
_SIGNED = {torch.uint16: torch.int16, torch.uint32: torch.int32, torch.uint64: torch.int64}


class TopK(torch.autograd.Function):
    """The gradient of values that were selected from a plain tensor.

    `gather` would give it too, but it saves the input, which `torch.topk` leaves free to change.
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
attach = super(torch.autograd.Function, TopK).apply


def picked(x: Tensor, dim: int, indices: Tensor, largest: bool | None = None) -> Tensor:
    """Return the elements at indices along an axis, by operators that have every derivative.

    With `largest`, the index -1 gives the worst value.
    """
    places = (indices if largest is None else indices.clamp(min=0)).long()
    if x.dtype in _SIGNED:
        bits = x.view(_SIGNED[x.dtype]).gather(dim, places)
        if largest is not None:
            bits = bits.masked_fill(indices < 0, 0 if largest else -1)
        return bits.view(x.dtype)
    # The gradient of `gather` needs only its input's shape, but forbids changing that input.
    values = (x if onnx.is_exporting() else private.unsafe_view(x, x.shape)).gather(dim, places)
    return (
        values if largest is None else values.masked_fill(indices < 0, onnx.worst(x.dtype, largest))
    )
