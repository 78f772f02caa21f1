"""Torch tensors in and out, with gradients. Imported when the first one arrives."""

from __future__ import annotations

from typing import Any

import torch

from .._core.arrays import from_torch, to_torch
from .._core.errors import ParameterError
from ._options import Options, needs_gradient
from ._outputs import unpacked
from ._select import select

_Pair = tuple[torch.Tensor, torch.Tensor]


def select_tensor(x: torch.Tensor, options: Options, lengths: object, out: object) -> _Pair:
    """Run a call on a tensor."""
    if out is not None:
        return _select_into(unpacked(out, torch.Tensor, "torch tensors"), x, options, lengths)
    run = _DifferentiableTopK.apply if needs_gradient(x) else _DifferentiableTopK.forward
    values, indices = run(x, options, lengths)
    return values, indices


def _select_into(out: _Pair, x: torch.Tensor, options: Options, lengths: object) -> _Pair:
    if any(map(needs_gradient, (x, *out))):
        raise ParameterError(
            "out= carries no gradients, but a tensor has requires_grad; "
            "leave out= out, or call under torch.no_grad()"
        )
    if any(tensor.is_neg() for tensor in out):
        raise ParameterError("out holds a lazily negated tensor; pass tensor.resolve_neg()")
    select(from_torch(x), options, lengths, (from_torch(out[0]), from_torch(out[1])))
    for tensor in out:  # So that autograd notices if it had saved the old contents.
        torch.autograd.graph.increment_version(tensor)
    return out


class _DifferentiableTopK(torch.autograd.Function):
    @staticmethod
    def forward(x: torch.Tensor, options: Options, lengths: object) -> _Pair:
        values, indices = select(from_torch(x), options, lengths, None)
        return to_torch(values), to_torch(indices)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: _Pair) -> None:
        ctx.shape, ctx.dim = inputs[0].shape, inputs[1].dim
        ctx.mark_non_differentiable(output[1])
        ctx.save_for_backward(output[1])
        ctx.save_for_forward(output[1])

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        places, selected = _saved_places(ctx)
        flowing = gradients[0].where(selected, 0)
        return flowing.new_zeros(ctx.shape).scatter_add(ctx.dim, places, flowing), None, None

    @staticmethod
    def jvp(ctx: Any, *tangents: torch.Tensor) -> tuple[torch.Tensor, None]:
        places, selected = _saved_places(ctx)
        return tangents[0].gather(ctx.dim, places).where(selected, 0), None


def _saved_places(ctx: Any) -> _Pair:
    """Return the indices with 0 in the filled-up slots, and the mask of the other slots."""
    (indices,) = ctx.saved_tensors
    return indices.clamp(min=0).long(), indices >= 0
