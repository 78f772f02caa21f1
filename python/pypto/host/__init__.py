"""Top-k for the host alone, free of the NPU's rules, and the whole jobs that are built on it."""

from ._filter_logits import LogitsFilter, filter_logits
from ._group_topk import group_topk
from ._kthvalue import kthvalue
from ._route import RouteResult, route
from ._running_topk import RunningTopK
from ._sample import LogitsSampler, SampleResult, sample
from ._search import Index, search
from ._segment_topk import segment_topk
from ._top_logprobs import LogprobsResult, top_logprobs
from ._topk import topk
from ._topk_mask import topk_mask

__all__ = [
    "Index",
    "LogitsFilter",
    "LogitsSampler",
    "LogprobsResult",
    "RouteResult",
    "RunningTopK",
    "SampleResult",
    "filter_logits",
    "group_topk",
    "kthvalue",
    "route",
    "sample",
    "search",
    "segment_topk",
    "top_logprobs",
    "topk",
    "topk_mask",
]

# Pickles and help name the public place.
for _name in __all__:
    globals()[_name].__module__ = __name__
