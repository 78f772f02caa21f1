"""The call into Go that routes the rows of an operand."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

from .._core.arrays import is_torch
from .._core.errors import translated
from .._core.native import go
from ._jobs import INT64, Operand, operand, outputs, reals, widened

# k, whether by sigmoid, groups, keep_groups, group_top, normalize and scale.
Router: TypeAlias = tuple[int, bool, int, int, int, bool, float]


class RouteResult(NamedTuple):
    """The weights of each token's experts, best first, and their numbers."""

    weights: Any
    indices: Any


def route_operand(logits: Operand, bias: object, router: Router, as_torch: bool) -> RouteResult:
    """Route logits into new arrays or tensors."""
    place, layout, element, shape = logits
    wide, k, bias_layout = widened(element), router[0], 0
    bias_place: Any = 0
    if bias is not None:
        bias_place, bias_layout, bias_element, _ = operand("bias", bias, is_torch(bias))
        if bias_element is not wide:
            bias_place, bias_layout = reals("bias", bias, wide), 0
    width = k if shape and 0 <= k <= shape[-1] else 0  # Go refuses any other k before it writes.
    results, weights, indices = outputs(as_torch, (*shape[:-1], width), wide, INT64)
    try:
        go.Route(
            place, layout, element, bias_place, bias_layout, *router, weights, indices, as_torch
        )
    except RuntimeError as error:
        raise translated(error) from None
    return tuple.__new__(RouteResult, results)
