"""`host.route`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from .._core.arguments import boolean, integer, one_of, real
from .._core.arrays import NUMPY_DTYPES, is_torch
from .._core.native import go
from ._job import INT64, data_type, empty, read, reals, widened
from ._logits import known, size, without_rows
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
    logits, and the call can be compiled. A token with a NaN logit gets NaN weights.

    score: how logits become scores.
    bias: a number for each expert, added to its score for the choice but not to its weight.
    groups, keep_groups, group_top: the experts form equal runs, and only those of the best
        `keep_groups` can be chosen. A group counts the sum of its best `group_top` biased scores.
    normalize: divides the chosen scores by their sum.
    scale: multiplies the weights at the end.
    """
    router = (
        size("k", k),
        one_of("score", score, ("softmax", "sigmoid")) == "sigmoid",
        integer("groups", groups),
        integer("keep_groups", groups if keep_groups is None else keep_groups),
        integer("group_top", group_top),
        boolean("normalize", normalize),
        scale if type(scale) is float else real("scale", scale),
    )
    chosen = _route(logits, bias, *router)
    if is_followed(logits):
        return RouteResult(_tied(logits, *chosen, router[1], *router[-2:]), chosen[1])
    return RouteResult(*chosen)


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
    width = k if shape and 0 <= k <= shape[-1] else 0  # Go refuses any other k before it writes.
    chosen = (*shape[:-1], width)
    weights, indices = empty(as_torch, chosen, wide), empty(as_torch, chosen, INT64)
    go.Route(data, bias, weights, indices, k, *router)
    return weights, indices


@operator(
    f"route_experts{_PARAMETERS} -> Tensor", lambda *call: _results(*call)[1:], rows=("logits",)
)
def _route_experts(*call: Any) -> Any:
    """Serve the exported programs that name this operator."""
    return _route(*call)[1]


def _tied(
    logits: Tensor,
    weights: Tensor,
    experts: Tensor,
    by_sigmoid: bool,
    normalize: bool,
    scale: float,
) -> Tensor:
    """Return Go's weights, plus a zero that has their derivatives.

    It keeps none of the arguments for the backward pass, so the caller may edit them all.
    """
    import torch

    from ._torch.gradients import picked

    places = experts.clone()
    if not (by_sigmoid or normalize):
        again = logits.softmax(-1, weights.dtype).gather(-1, places)
    else:
        chosen = picked(logits, -1, places).to(weights.dtype)
        if normalize:  # In logarithms, where no sum is faint. Masked experts must not make it NaN.
            logs = torch.nn.functional.logsigmoid(chosen) if by_sigmoid else chosen
            again = logs.clamp(min=torch.finfo(logs.dtype).min).softmax(-1)
        else:
            again = chosen.sigmoid()
    # The clamp gives the scale, or NaN for a token whose gradient must be NaN like its weights.
    return weights.addcmul(again - again.detach(), weights.clamp(scale, scale))
