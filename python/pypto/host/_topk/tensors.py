"""`host.topk` of torch tensors. Imported when the first one arrives.

A plain eager call goes straight to Go. Any other is one for the operator.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from torch import Tensor, is_grad_enabled
from torch.autograd import forward_ad

from ..._core.dynamo import is_watched
from ..._core.errors import ParameterError
from ..._core.native import go
from ..._core.torch_kinds import check_dense
from ..._core.torch_memory import borrow, data_type, view_of
from ..._core.torch_memory import is_eager as is_eager
from ..._core.torch_memory import is_plain as is_plain
from ..._core.torch_private import private, why_unreadable
from ..._tensor import TopKResult
from .._job import Layout, Shape, rooms_for
from .._torch.gradients import attach
from . import composite
from .arrays import select
from .options import Options, results, row_limits
from .out import check_memory, check_output, unpacked

_Pair = tuple[Tensor, Tensor]


def select_tensor(x: Tensor, options: Options, lengths: Any, out: object) -> TopKResult[Tensor]:
    """Run a call on a tensor."""
    if out is not None:
        return TopKResult(*_select_into(_writable(out, x), x, options, lengths))
    if not (is_plain(x) and _is_readable(lengths)):
        return TopKResult(*composite.call(x, options, lengths))
    k, dim, largest, ordered, nan, index = options
    both = rooms_for(results, Tensor, shape := x.shape, x.dtype, k, dim, index)
    lengths = view_of(lengths) if isinstance(lengths, Tensor) else lengths
    limits = None if lengths is None else row_limits(lengths, shape, dim)
    found: TopKResult[Tensor] = go.HostTopK(x, limits, k, dim, largest, ordered, nan, both)
    return tied(x, found, (shape, dim, lengths is not None)) if x.requires_grad else found


def tied(x: Tensor, found: TopKResult[Tensor], layout: object) -> TopKResult[Tensor]:
    """Return what Go has selected from a plain tensor, with the gradient of the values."""
    values = attach(x, (found, layout))
    # Torch ties the values in place, but does not promise to.
    return found if values is found[0] else TopKResult(values, found[1])


def _is_readable(lengths: object) -> bool:
    return not hasattr(type(lengths), "__torch_function__") or is_plain(lengths)


def _writable(out: object, x: Tensor) -> _Pair:
    pair = unpacked(out, Tensor, "torch tensors")
    if any(map(_needs_gradient, (x, *pair))):
        raise ParameterError(
            "out= carries no gradients, but a tensor has requires_grad or a tangent; "
            "leave out= out, or pass tensor.detach()"
        )
    if not (is_watched() or torch.is_inference_mode_enabled()) and (
        pair[0].is_inference() or pair[1].is_inference()
    ):
        raise ParameterError(
            "out holds an inference tensor; call within torch.inference_mode(), or pass its clone()"
        )
    return pair


def _needs_gradient(tensor: Tensor) -> bool:
    if tensor.requires_grad and is_grad_enabled():
        return True
    return forward_ad.unpack_dual(tensor).tangent is not None  # type: ignore[no-untyped-call]


def _select_into(out: _Pair, x: Tensor, options: Options, lengths: Any) -> _Pair:
    if not (is_plain(x) and is_plain(out[0]) and is_plain(out[1]) and _is_readable(lengths)):
        return _copy_into(out, composite.call(x, options, lengths), x, lengths)
    empty = [tensor for tensor in out if not tensor.numel()]
    with _resized(empty, _result_shape(x, options)) if empty else nullcontext():
        # Only now, since a resize moves every tensor that shares the storage.
        select(view_of(x), options, lengths, (view_of(out[0]), view_of(out[1])))
    for tensor in out:  # So that autograd notices if it had saved the old contents.
        torch.autograd.graph.increment_version(tensor)
    return out


def _result_shape(x: Tensor, options: Options) -> Shape:
    layout = Layout(x.shape, data_type(x.dtype))
    return results(layout, options.k, options.dim, options.index_type)[0][0]


@contextmanager
def _resized(out: Sequence[Tensor], shape: Shape) -> Iterator[None]:
    """Give the empty tensors a shape, which they keep unless the call is refused."""
    grown = [(tensor, tensor.shape) for tensor in out if not tensor.numel()]
    try:
        for tensor, _ in grown:
            tensor.resize_(shape)
        yield
    except BaseException:
        for tensor, before in grown:
            tensor.resize_(before)
        raise


def _copy_into(out: _Pair, found: _Pair, x: Tensor, lengths: Any) -> _Pair:
    """Fill `out` with torch's own operators, which a tracer or a transform can follow."""
    is_transformed = not is_watched() and private.is_transforming()
    for place, (tensor, result) in enumerate(zip(out, found, strict=True)):
        check_dense(tensor)
        if is_transformed and private.is_batched(result) and not private.is_batched(tensor):
            raise ParameterError("vmap has a batch of results for one out=; return them instead")
        if tensor.device != result.device:
            raise ParameterError(f"out[{place}] is on {tensor.device}; put it on {result.device}")
        shape = tensor.shape if tensor.numel() else result.shape
        check_output(place, tensor.dtype, result.dtype, shape, result.shape)
    given = [*out, x, lengths] if isinstance(lengths, Tensor) else [*out, x]
    if is_watched() or any(map(why_unreadable, given)):
        if any(tensor is other for i, tensor in enumerate(out) for other in given[i + 1 :]):
            raise ParameterError("out overlaps itself or an input; give each memory of its own")
    else:
        with _resized(out, found[0].shape):
            check_memory(*map(borrow, given))
    for tensor, result in zip(out, found, strict=True):
        (tensor if tensor.numel() else tensor.resize_(result.shape)).copy_(result)
    return out
