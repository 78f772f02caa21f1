"""Top-k for the host alone: a stand-in for `torch.topk`, free of the NPU's rules."""

from ._topk import topk

topk.__module__ = __name__

__all__ = ["topk"]
