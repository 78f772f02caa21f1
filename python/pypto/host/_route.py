"""`host.route`."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from .._core import lazy
from .._core.arguments import boolean, integer, one_of, real
from .._core.arrays import is_torch
from .._core.containers import torch_memory
from .._core.native import go
from ._job import INT64, Layout, Results, Shape, data_type, read, reals, rooms, rooms_for, widened
from ._options import count
from ._torch import is_followed, is_plain, operator

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from torch import Tensor

    from ._torch import router as gradients
else:
    gradients = lazy.module("pypto.host._torch.router")

# k, whether by sigmoid, groups, keep_groups, group_top, normalize and scale.
_Router: TypeAlias = tuple[int, bool, int, int, int, bool, float]
# Of score, normalize and scale. Equal values of these types mean the same, so they can be cached.
_USUAL_TYPES = ((str, bool, float), (str, bool, int))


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
    logits, and the call can be compiled. A token with a NaN logit gets NaN weights.

    score: how logits become scores.
    bias: a number for each expert, added to its score for the choice but not to its weight.
    groups, keep_groups, group_top: the experts form equal runs, and only those of the best
        `keep_groups` can be chosen. A group counts the sum of its best `group_top` biased scores.
    normalize: divides the chosen scores by their sum.
    scale: multiplies the weights at the end.
    """
    keep = groups if keep_groups is None else keep_groups
    options = (k, score, groups, keep, group_top, normalize, scale)
    if (
        type(k) is type(groups) is type(keep) is type(group_top) is int
        and (type(score), type(normalize), type(scale)) in _USUAL_TYPES
        and is_torch(logits)
        and is_plain(logits)
        and (bias is None or torch_memory.is_plain(bias))
    ):
        return _route_plain(logits, bias, options)
    router = _router(*options)
    chosen: RouteResult = _route(logits, bias, *router)
    if not is_followed(logits):
        return chosen
    from ._torch.router import tie_by_operators

    return RouteResult(tie_by_operators(logits, *chosen, router), chosen.indices)


def _router(k: Any, score: Any, *others: Any) -> _Router:
    groups, keep_groups, group_top, normalize, scale = others
    return (
        count("k", k),
        one_of("score", score, ("softmax", "sigmoid")) == "sigmoid",
        integer("groups", groups),
        integer("keep_groups", keep_groups),
        integer("group_top", group_top),
        boolean("normalize", normalize),
        scale if type(scale) is float else real("scale", scale),
    )


def _route_plain(logits: Tensor, bias: Any, options: tuple[Any, ...]) -> RouteResult:
    """Run an eager call on tensors. For one token, checking its options again would double it."""
    router, both, wide = _prepared(type(logits), logits.shape, logits.dtype, options)
    if bias is not None and data_type(bias.dtype) is not wide:
        bias = reals("bias", bias, wide)
    chosen: RouteResult = go.Route(logits, bias, *router, both)
    if logits.requires_grad and torch_memory.is_grad_enabled():
        weights, indices = chosen
        weights = gradients.tie_eagerly(logits, weights, indices, router)
        return tuple.__new__(RouteResult, (weights, indices))
    return chosen


@lru_cache(256)
def _prepared(kind: type, shape: Shape, dtype: Any, options: tuple[Any, ...]) -> tuple[Any, ...]:
    """Return the router, the rooms, and the weights' type."""
    router = _router(*options)
    both = rooms_for(_results, kind, shape, dtype, None, router[0])
    return router, both, widened(data_type(dtype))


def _results(logits: Layout, bias: object, k: int, *_: Any) -> Results:
    chosen = (*logits.shape[:-1], k)
    return RouteResult((chosen, widened(logits.element)), (chosen, INT64))


_PARAMETERS = (
    "(Tensor logits, Tensor? bias, SymInt k, bool by_sigmoid, int groups, int keep_groups, "
    "int group_top, bool normalize, float scale)"
)


def _choose(logits: Any, bias: Any, *router: Any) -> Any:
    both = rooms(_results, logits, None, router[0])
    if bias is not None:
        bias, wide = read("bias", bias), widened(data_type(logits.dtype))
        bias = bias if data_type(bias.dtype) is wide else reals("bias", bias, wide)
    return go.Route(logits, bias, *router, both)


_route = operator(
    f"route{_PARAMETERS} -> (Tensor, Tensor)", _results, rows=("logits",), returns=RouteResult
)(_choose)
# Exported programs name this one.
operator(
    f"route_experts{_PARAMETERS.replace('SymInt', 'int')} -> Tensor",
    lambda *call: _results(*call)[1:],
    rows=("logits",),
)(lambda *call: _choose(*call)[1])
