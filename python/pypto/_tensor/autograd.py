"""Shows autograd a write that went past torch. Importing this imports torch."""

from typing import Any

import torch


class _Overwritten(torch.autograd.Function):
    """Ends a tensor's history, which no longer explains its values."""

    @staticmethod
    def forward(ctx: Any, tensor: torch.Tensor) -> torch.Tensor:
        ctx.mark_dirty(tensor)
        ctx.is_overwritten = True
        return tensor

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> None:
        raise RuntimeError(
            "a tensor on the way to this gradient has been modified by an inplace operation, the "
            "write of a pypto kernel, which has no derivative; give the kernel a fresh output"
        )


def record_write(tensor: torch.Tensor) -> None:
    """Count an in-place change, so that a gradient that needs the old values fails."""
    history = tensor.grad_fn
    if history is None or hasattr(history, "is_overwritten") or not torch.is_grad_enabled():
        torch.autograd.graph.increment_version(tensor)
    else:
        _Overwritten.apply(tensor)
