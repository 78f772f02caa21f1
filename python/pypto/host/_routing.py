"""The call into Go that routes the rows of an array."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

from .._core.arrays import NUMPY_DTYPES, Array
from .._core.errors import translated
from .._core.native import go
from ._jobs import INT64, outputs, read_logits, reals

# k, whether by sigmoid, groups, keep_groups, group_top, normalize and scale.
Router: TypeAlias = tuple[int, bool, int, int, int, bool, float]


class RouteResult(NamedTuple):
    """The weights of each token's experts, best first, and their numbers."""

    weights: Any
    indices: Any


def route_array(logits: Array, bias: object, router: Router, as_torch: bool) -> RouteResult:
    """Route private logits into new arrays or tensors."""
    data, element, wide = read_logits(logits)
    if bias is not None:
        bias = reals("bias", bias, NUMPY_DTYPES[wide])
    shape, k = data.shape, router[0]
    width = k if shape and 0 <= k <= shape[-1] else 0  # Go refuses any other k before it writes.
    results, weights, indices = outputs(as_torch, (*shape[:-1], width), wide, INT64)
    try:
        go.Route(data, element, 0 if bias is None else bias, *router, weights, indices, as_torch)
    except RuntimeError as error:
        raise translated(error) from None
    return tuple.__new__(RouteResult, results)
