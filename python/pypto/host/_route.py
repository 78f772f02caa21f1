"""`host.route`."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np

from .._core.arguments import boolean, integer, one_of, real
from .._core.arrays import NUMPY_DTYPES, is_torch
from .._core.native import go
from ._job import INT64, Shape, count, data_type, empty, known, read, reals, torch_memory, widened
from ._logits import with_best, without_rows
from ._torch import Results, is_followed, is_plain, operator

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from torch import Tensor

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
    chosen = RouteResult(*_route(logits, bias, *router))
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
    router, shape, strides, dtype, index_dtype = _prepared(logits.shape, logits.dtype, options)
    weights = torch_memory.empty_strided(shape, strides, dtype)
    indices = torch_memory.empty_strided(shape, strides, index_dtype)
    if bias is not None and bias.dtype is not dtype:
        bias = reals("bias", bias, data_type(weights))
    go.Route(logits, bias, weights, indices, *router)
    if logits.requires_grad and torch_memory.is_grad_enabled():
        from ._torch.router import tie_eagerly

        weights = tie_eagerly(logits, weights, indices, router)
    return tuple.__new__(RouteResult, (weights, indices))


@lru_cache(256)
def _prepared(whole: Shape, dtype: Any, options: tuple[Any, ...]) -> tuple[Any, ...]:
    """Return the router, the results' shape and strides, and their two dtypes."""
    router, dtypes = _router(*options), torch_memory.TORCH_DTYPES
    shape, wide = with_best(whole, router[0]), widened(torch_memory.data_type(dtype))
    return router, shape, torch_memory.row_major_strides(shape), dtypes[wide], dtypes[INT64]


def _results(logits: Tensor, bias: Tensor | None, k: int, *router: Any) -> Results:
    if all(type(n) is int for n in (*logits.shape[-1:], *(() if bias is None else bias.shape))):
        zeros = None if bias is None else np.zeros(bias.shape, NUMPY_DTYPES[data_type(bias)])
        _route(without_rows(logits), zeros, known(k, 1), *router)
    chosen = (*logits.shape[:-1], k)
    return [(chosen, widened(data_type(logits))), (chosen, INT64)]


_PARAMETERS = (
    "(Tensor logits, Tensor? bias, SymInt k, bool by_sigmoid, int groups, int keep_groups, "
    "int group_top, bool normalize, float scale)"
)


@operator(
    f"route{_PARAMETERS} -> (Tensor, Tensor)", _results, rows=("logits",), returns=RouteResult
)
def _route(logits: Any, bias: Any, k: int, *router: Any) -> tuple[Any, Any]:
    data, element, shape = read("logits", logits)
    wide, as_torch = widened(element), is_torch(logits)
    if bias is not None:
        given, bias_element, _ = read("bias", bias)
        bias = given if bias_element is wide else reals("bias", bias, wide)
    chosen = with_best(shape, k)
    weights, indices = empty(as_torch, chosen, wide), empty(as_torch, chosen, INT64)
    go.Route(data, bias, weights, indices, k, *router)
    return weights, indices


@operator(
    f"route_experts{_PARAMETERS} -> Tensor", lambda *call: _results(*call)[1:], rows=("logits",)
)
def _route_experts(*call: Any) -> Any:
    """Serve the exported programs that name this operator."""
    return _route(*call)[1]
