"""The place that stored pickles of plans name for their request."""

from ._ops.topk import Request

__all__ = ["Request"]
