"""Top-k for the host alone, free of the NPU's rules, and the whole jobs that are built on it."""

from ._route import RouteResult, route
from ._running_topk import RunningTopK
from ._sample import LogitsSampler, SampleResult, sample
from ._segment_topk import segment_topk
from ._topk import topk

__all__ = [
    "LogitsSampler",
    "RouteResult",
    "RunningTopK",
    "SampleResult",
    "route",
    "sample",
    "segment_topk",
    "topk",
]

# Pickles and help name the public place.
for _name in __all__:
    globals()[_name].__module__ = __name__
