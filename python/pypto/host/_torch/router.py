"""Ties the weights that Go has given a router's experts to their logits.

Each weight's derivative is the weight itself times that of its logarithm, so no faint score is
divided by. The backward pass keeps neither the logits nor the results, which the caller may edit.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from .gradients import picked


def tie_eagerly(logits: Tensor, weights: Tensor, experts: Tensor, router: Any) -> Tensor:
    """Tie the weights of plain logits, for reverse mode alone."""
    _, by_sigmoid, _, _, _, normalize, scale = router
    source = logits if by_sigmoid or normalize else logits.log_softmax(-1, weights.dtype)
    total = _fixed_sum(weights, normalize, scale)
    tied: Tensor = _weigh(source, (weights, experts.clone(), by_sigmoid, total))[0]
    return tied.clone()


def tie_by_operators(logits: Any, weights: Tensor, experts: Tensor, router: Any) -> Tensor:
    """Multiply the weights by a 1 that has the derivatives, for any compiler or transform."""
    _, by_sigmoid, _, _, _, normalize, scale = router
    if by_sigmoid or normalize:
        own = picked(logits, -1, experts.clone()).to(weights.dtype)
    else:  # The other experts matter too.
        own = logits.log_softmax(-1, weights.dtype).gather(-1, experts.clone())
    logs = torch.nn.functional.logsigmoid(own) if by_sigmoid else own
    logs = logs.clamp(min=torch.finfo(logs.dtype).min)  # Else a masked expert would give NaN.
    weights = weights * (logs - logs.detach()).exp()
    if _fixed_sum(weights, normalize, scale):
        total = weights.sum(-1, keepdim=True)
        weights = weights / ((total - total.detach()) / scale + 1)
    return weights


def _fixed_sum(weights: Tensor, normalize: bool, scale: float) -> float:
    """Return the sum of each token's weights, or 0 if that varies or is too small to divide by."""
    return scale if normalize and abs(scale) >= torch.finfo(weights.dtype).tiny else 0


class _Weigh(torch.autograd.Function):
    """The gradient of `tie_by_operators`, in one node instead of ten.

    All that the backward pass reads is among the outputs, so that it has derivatives itself.
    """

    @staticmethod
    def forward(ctx: Any, logits: Tensor, call: tuple[Any, ...]) -> tuple[Tensor, Tensor | None]:
        weights, ctx.experts, by_sigmoid, ctx.total = call
        own = logits.gather(-1, ctx.experts) if by_sigmoid else None
        ctx.layout = logits.shape, logits.dtype
        ctx.save_for_backward(weights, own)
        return weights, own

    @staticmethod
    def backward(ctx: Any, gradient: Tensor, of_own: Tensor | None) -> tuple[Tensor, None]:
        (weights, own), (shape, dtype) = ctx.saved_tensors, ctx.layout
        gradient = gradient * weights
        if ctx.total:
            gradient = gradient - weights / ctx.total * gradient.sum(-1, keepdim=True)
        if own is not None:
            gradient = gradient * (-own.to(weights.dtype)).sigmoid() + of_own
        spread = gradient.new_zeros(shape, dtype=dtype)
        return spread.scatter_(-1, ctx.experts, gradient.to(dtype)), None


_weigh: Any = super(torch.autograd.Function, _Weigh).apply  # As for `gradients.attach`.
