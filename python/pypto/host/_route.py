"""`host.route`: its signature, and the choice between NumPy and torch."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Literal

from .._core.arguments import boolean, integer, one_of, real
from .._core.arrays import is_torch
from .._core.dynamo import is_watched, untraced
from ._jobs import operand
from ._routing import Router, RouteResult, route_operand

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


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
    if is_watched():  # Dynamo would warn of the cache.
        door = _import_for_torch() if is_torch(logits) else untraced(_route_other)
    else:
        door = _for_torch() if is_torch(logits) else _route_other
    return door(logits, bias, router)


def _route_other(logits: object, bias: object, router: Router) -> RouteResult:
    return route_operand(operand("logits", logits, False), bias, router, False)


def _import_for_torch() -> Callable[..., RouteResult]:
    from ._route_torch import route_tensor

    return route_tensor


_for_torch = cache(_import_for_torch)  # An import statement takes a microsecond.
