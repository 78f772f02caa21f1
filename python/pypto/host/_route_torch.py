"""`host.route` of torch tensors. Imported when the first one arrives.

A plain eager call goes straight to Go. Where autograd, a compiler or a transform looks on, Go only
chooses the experts, and torch weighs those few, which gives it every derivative.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch.utils import _pytree

from .._core.errors import ParameterError
from .._core.torch_kinds import check_dense
from .._core.torch_memory import is_plain
from ._jobs import operand
from ._routing import Router, RouteResult, route_operand


def route_tensor(logits: Tensor, bias: Any, router: Router) -> RouteResult:
    """Run a call on a tensor."""
    if is_plain(logits):
        result = route_operand(operand("logits", logits, True, True), bias, router, True)
        if not (logits.requires_grad and torch.is_grad_enabled()):
            return result
        experts = result.indices
    else:
        check_dense(logits)
        if isinstance(bias, Tensor):
            bias = bias.detach()
        elif bias is not None:
            bias = torch.tensor(bias, dtype=torch.float64, device="cpu")
        experts = torch.ops.pypto.route_experts.default(logits.detach(), bias, *router)
    return RouteResult(_weights(logits, experts, router), experts)


def _weights(logits: Tensor, experts: Tensor, router: Router) -> Tensor:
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


def _experts(logits: Tensor, bias: Tensor | None, *router: Any) -> Tensor:
    experts: Tensor = route_operand(operand("logits", logits, True), bias, router, True).indices
    return experts


def _fake_experts(logits: Tensor, bias: Tensor | None, k: int, *_: Any) -> Tensor:
    if bias is not None and bias.is_meta and not logits.is_meta:
        raise ParameterError("bias is a meta tensor, but logits holds data; pass a CPU bias")
    return logits.new_empty((*logits.shape[:-1], max(k, 0)), dtype=torch.int64)


def _batched_experts(
    info: Any, axes: tuple[Any, ...], logits: Tensor, bias: Any, *router: Any
) -> tuple[Tensor, int]:
    """Route all of `vmap`'s batch at once, unless each member has its own bias."""
    find = torch.ops.pypto.route_experts.default
    batch = [logits] * info.batch_size if axes[0] is None else logits.movedim(axes[0], 0)
    if axes[1] is None:
        return find(batch, bias, *router), 0
    pairs = zip(batch, bias.unbind(axes[1]), strict=True)
    return torch.stack([find(*pair, *router) for pair in pairs]), 0


# The operator lives as long as this does.
_library: Any = torch.library.Library("pypto", "FRAGMENT")  # type: ignore[no-untyped-call]
_library.define(
    "route_experts(Tensor logits, Tensor? bias, int k, bool by_sigmoid, int groups, "
    "int keep_groups, int group_top, bool normalize, float scale) -> Tensor",
    tags=(torch.Tag.pt2_compliant_tag,),
)
_library.impl("route_experts", _experts, "CPU")
_library.impl("route_experts", torch.library.fallthrough_kernel, "Autograd")
torch.library.register_fake("pypto::route_experts", _fake_experts, lib=_library)
torch.library.register_vmap("pypto::route_experts", _batched_experts, lib=_library)
_pytree._register_namedtuple(RouteResult, serialized_type_name="pypto.host.RouteResult")
