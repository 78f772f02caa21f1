"""`host.top_logprobs`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from .._core.native import go
from .._core.torch_private import private
from ._job import INT64, Layout, Results, rooms, widened
from ._options import count
from ._torch import is_followed, operator

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class LogprobsResult(NamedTuple):
    """Each row's best log-probabilities, their tokens, and what turns any logit into one."""

    logprobs: Any
    indices: Any
    logsumexp: Any


def top_logprobs(logits: ArrayLike, k: int) -> LogprobsResult:
    """Return the best k of the log-softmax along the last axis, best first, without forming it.

    Any other token's log-probability is its logit less its row's `logsumexp`. Both are float32, or
    float64 for such logits, and with torch they carry gradients.
    """
    found: LogprobsResult = _top_logprobs(logits, count("k", k))
    return _tied(logits, found) if is_followed(logits) and _may_be_derived(logits) else found


def _results(logits: Layout, k: int) -> Results:
    rows, wide = logits.shape[:-1], widened(logits.element)
    return LogprobsResult(((*rows, k), wide), ((*rows, k), INT64), (rows, wide))


@operator(
    "top_logprobs(Tensor logits, SymInt k) -> (Tensor, Tensor, Tensor)",
    _results,
    rows=("logits",),
    returns=LogprobsResult,
)
def _top_logprobs(logits: Any, k: int) -> Any:
    return go.TopLogProbs(logits, k, rooms(_results, logits, k))


def _may_be_derived(logits: Any) -> bool:
    """Report whether derivatives repay a second pass over the logits."""
    import torch

    if not isinstance(logits, torch.Tensor) or (logits.requires_grad and torch.is_grad_enabled()):
        return True
    dual = torch.autograd.forward_ad.unpack_dual(logits)  # type: ignore[no-untyped-call]
    return bool(private.is_transforming()) or dual.tangent is not None


def _tied(logits: Any, found: LogprobsResult) -> LogprobsResult:
    """Return Go's numbers, plus zeros that have their derivatives."""
    import torch

    # The derivative of `logsumexp` reuses its rounded result, so it is only right near 0.
    wide = logits.to(found.logprobs.dtype) - found.logsumexp[..., None]
    wide = wide.clamp(min=torch.finfo(wide.dtype).min)
    chosen, total = wide.gather(-1, found.indices), wide.logsumexp(-1)
    chosen, total = chosen - chosen.detach(), total - total.detach()
    logprobs = found.logprobs + (chosen - total[..., None])
    return LogprobsResult(logprobs, found.indices, found.logsumexp + total)
