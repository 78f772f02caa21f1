"""`host.topk` of torch tensors. Imported when the first one arrives.

A plain eager call goes straight to Go. Any other is one for the operator.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, is_grad_enabled
from torch._C._functorch import is_batchedtensor
from torch.autograd import forward_ad

from .._core.errors import ParameterError
from .._core.torch_kinds import check_dense
from .._core.torch_memory import borrow, is_plain, numpy_dtype
from .._tensor import TopKResult
from . import _operator
from ._eager import select_plain
from ._options import Fields
from ._outputs import check_output, unpacked
from ._request import result_shape
from ._select import select

_Pair = tuple[Tensor, Tensor]


def select_tensor(x: Tensor, options: Fields, lengths: Any, out: object) -> TopKResult[Tensor]:
    """Run a call on a tensor."""
    if out is not None:
        return TopKResult(*_select_into(_writable(out, x), x, options, lengths))
    if is_plain(x) and (lengths is None or _is_readable(lengths)):
        return select_plain(x, options, lengths)
    return TopKResult(*_operator.call(x, options, lengths))


def _is_readable(lengths: object) -> bool:
    return not hasattr(type(lengths), "__torch_function__") or is_plain(lengths)


def _writable(out: object, x: Tensor) -> _Pair:
    pair = unpacked(out, Tensor, "torch tensors")
    if any(map(_needs_gradient, (x, *pair))):
        raise ParameterError(
            "out= carries no gradients, but a tensor has requires_grad or a tangent; "
            "leave out= out, or pass tensor.detach()"
        )
    return pair


def _needs_gradient(tensor: Tensor) -> bool:
    if tensor.requires_grad and is_grad_enabled():
        return True
    return forward_ad.unpack_dual(tensor).tangent is not None  # type: ignore[no-untyped-call]


def _select_into(out: _Pair, x: Tensor, options: Fields, lengths: Any) -> _Pair:
    if not (is_plain(x) and is_plain(out[0]) and is_plain(out[1]) and _is_readable(lengths)):
        return _copy_into(out, _operator.call(x, options, lengths))
    shape = result_shape(x.shape, numpy_dtype(x.dtype), options)
    grown = [(tensor, tensor.shape) for tensor in out if not tensor.numel()]
    try:
        for tensor, _ in grown:
            tensor.resize_(shape)
        # Only now, since a resize moves every tensor that shares the storage.
        select(borrow(x), options, lengths, (borrow(out[0]), borrow(out[1])))
    except BaseException:
        for tensor, before in grown:
            tensor.resize_(before)
        raise
    for tensor in out:  # So that autograd notices if it had saved the old contents.
        torch.autograd.graph.increment_version(tensor)
    return out


def _copy_into(out: _Pair, results: _Pair) -> _Pair:
    """Fill `out` with torch's own operators, which a tracer or a transform can follow."""
    is_transformed = torch._C._are_functorch_transforms_active()
    for place, (tensor, result) in enumerate(zip(out, results, strict=True)):
        check_dense(tensor)
        if is_transformed and is_batchedtensor(result) and not is_batchedtensor(tensor):
            raise ParameterError("vmap has a batch of results for one out=; return them instead")
        if tensor.device != result.device:
            raise ParameterError(f"out[{place}] is on {tensor.device}; put it on {result.device}")
        shape = tensor.shape if tensor.numel() else result.shape
        check_output(place, tensor.dtype, result.dtype, shape, result.shape)
    for tensor, result in zip(out, results, strict=True):
        (tensor if tensor.numel() else tensor.resize_(result.shape)).copy_(result)
    return out
