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
    _, by_sigmoid, *_, normalize, scale = router
    own = _own(logits, weights, experts, by_sigmoid or normalize)
    tied: Tensor = _weigh(own, (weights, by_sigmoid, _fixed_sum(weights, normalize, scale)))
    return tied


def tie_by_operators(logits: Any, weights: Tensor, experts: Tensor, router: Any) -> Tensor:
    """Multiply the weights by a 1 that has the derivatives, for any compiler or transform."""
    _, by_sigmoid, *_, normalize, scale = router
    own = _own(logits, weights, experts, by_sigmoid or normalize)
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


def _own(logits: Tensor, weights: Tensor, experts: Tensor, are_enough: bool) -> Tensor:
    """Return the chosen logits or, where the others matter too, their log-softmax."""
    if are_enough:
        return picked(logits, -1, experts.clone()).to(weights.dtype)
    return logits.log_softmax(-1, weights.dtype).gather(-1, experts.clone())


class _Weigh(torch.autograd.Function):
    """The gradient of `tie_by_operators`, in one node instead of ten."""

    @staticmethod
    def forward(ctx: Any, own: Tensor, call: tuple[Tensor, bool, float]) -> Tensor:
        ctx.save_for_backward(own)
        ctx.call = call  # The weights, whether by sigmoid, and their sum if that is fixed, or 0.
        return call[0].clone()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        (own,), (weights, by_sigmoid, total) = ctx.saved_tensors, ctx.call
        if torch.is_grad_enabled():  # A higher derivative is wanted.
            weights = _weigh(own, ctx.call)
        gradient = gradient * weights
        if total:
            gradient = gradient - weights / total * gradient.sum(-1, keepdim=True)
        return gradient * (-own).sigmoid() if by_sigmoid else gradient, None


_weigh: Any = _Weigh.apply
