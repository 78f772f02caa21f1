"""`host.route`.

Where autograd, a compiler or a transform looks on, Go only chooses the experts, and torch weighs
those few, which gives it every derivative.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from .._core.arguments import boolean, integer, one_of, real
from .._core.arrays import is_torch
from .._core.dynamo import opaque
from .._core.native import go
from ._job import INT64, empty, read, reals, widened
from ._torch import Results, is_followed, operator

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from torch import Tensor


class RouteResult(NamedTuple):
    """The weights of each token's experts, best first, and their numbers."""

    weights: Any
    indices: Any


def route(
    logits: ArrayLike,
    k: int,
    *,
    score: Literal["softmax", "sigmoid"] = "softmax",
    bias: ArrayLike | None = None,
    groups: int = 1,
    keep_groups: int | None = None,
    group_top: int = 2,
    normalize: bool = True,
    scale: float = 1.0,
) -> RouteResult:
    """Choose k experts for each token along the last axis, best first, and weigh them.

    The weights are float32, or float64 for such logits. With torch, they carry gradients to the
    logits, and the call can be compiled.

    score: how logits become scores.
    bias: a number for each expert, added to its score for the choice but not to its weight.
    groups, keep_groups, group_top: the experts form equal runs, and only those of the best
        `keep_groups` can be chosen. A group counts the sum of its best `group_top` biased scores.
    normalize: divides the chosen scores by their sum.
    scale: multiplies the weights at the end.
    """
    router = (
        integer("k", k),
        one_of("score", score, ("softmax", "sigmoid")) == "sigmoid",
        integer("groups", groups),
        integer("keep_groups", groups if keep_groups is None else keep_groups),
        integer("group_top", group_top),
        boolean("normalize", normalize),
        scale if type(scale) is float else real("scale", scale),
    )
    if not is_followed(logits):
        return _route(logits, bias, *router)
    experts = _experts(logits, bias, *router)
    return RouteResult(_weights(logits, experts, router), experts)


@opaque
def _route(logits: Any, bias: Any, k: int, *router: Any) -> RouteResult:
    data, element, shape = read("logits", logits)
    wide, as_torch = widened(element), is_torch(logits)
    if bias is not None:
        given, bias_element, _ = read("bias", bias)
        bias = given if bias_element is wide else reals("bias", bias, wide)
    width = k if shape and 0 <= k <= shape[-1] else 0  # Go refuses any other k before it writes.
    chosen = (*shape[:-1], width)
    weights, indices = empty(as_torch, chosen, wide), empty(as_torch, chosen, INT64)
    go.Route(data, bias, weights, indices, k, *router)
    return tuple.__new__(RouteResult, (weights, indices))


def _results(logits: Tensor, bias: Tensor | None, k: int, *_: Any) -> Results:
    return [((*logits.shape[:-1], max(k, 0)), INT64)]


@operator(
    "route_experts(Tensor logits, Tensor? bias, int k, bool by_sigmoid, int groups, "
    "int keep_groups, int group_top, bool normalize, float scale) -> Tensor",
    _results,
    rows=("logits",),
    returns=RouteResult,
)
def _experts(logits: Any, bias: Any, *router: Any) -> Any:
    return _route(logits, bias, *router).indices


def _weights(logits: Tensor, experts: Tensor, router: Any) -> Tensor:
    import torch

    _, by_sigmoid, _, _, _, normalize, scale = router
    dtype = torch.promote_types(logits.dtype, torch.float32)
    chosen = logits.gather(-1, experts).to(dtype)
    if normalize:
        logs = torch.nn.functional.logsigmoid(chosen) if by_sigmoid else chosen
        are_masked = logs.isneginf().all(-1, keepdim=True)
        weights = logs.masked_fill(are_masked, 0).softmax(-1).masked_fill(are_masked, 0)
    else:
        weights = chosen.sigmoid() if by_sigmoid else logits.softmax(-1, dtype).gather(-1, experts)
    return weights * scale
