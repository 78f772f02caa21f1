"""`host.topk` as torch operators, for tracers, compilers, transforms and subclasses.

`pypto::topk_indices` is the kernel. `pypto::topk` is that and torch's own `gather`, from which it
takes every derivative. Saved programs and torch's caches hold calls of both, so neither schema may
change.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils import _pytree

from .._core.arguments import one_of
from .._core.arrays import readable
from .._core.dynamo import opaque
from .._core.enums import DataType
from .._core.errors import ParameterError
from .._core.torch_kinds import check_dense
from .._core.torch_memory import TORCH_DTYPES, numpy_dtype
from .._tensor import TopKResult
from . import _onnx
from ._eager import select_plain
from ._operands import as_array
from ._options import NAN_ORDERS, Fields, Options, check_lengths_layout

_Pair = tuple[Tensor, Tensor]

_NAN_NAMES = tuple(NAN_ORDERS)
# Torch has few operators for these, so their bits are moved as a signed type's.
_SIGNED = {torch.uint16: torch.int16, torch.uint32: torch.int32, torch.uint64: torch.int64}


def call(x: Tensor, options: Fields, lengths: Any) -> _Pair:
    """Call `pypto::topk`. Dynamo traces this function, and none of those below it."""
    k, dim, largest, ordered, nan, index_type = options
    if lengths is not None and not isinstance(lengths, (Tensor, torch.fx.Proxy)):
        lengths = _as_tensor(lengths)
    for tensor in (x, lengths):
        if isinstance(tensor, Tensor):
            check_dense(tensor)
    arguments = k, dim, largest, ordered, _NAN_NAMES[nan], lengths, index_type == DataType.DT_INT32
    if _onnx.is_exporting_by_trace():
        return _topk(x, *arguments)
    overload = (
        torch.ops.pypto.topk.traced_k if isinstance(k, Tensor) else torch.ops.pypto.topk.default
    )
    values, indices = overload(x, *arguments)
    return values, indices


def _as_tensor(lengths: Any) -> Tensor:
    if not torch.compiler.is_dynamo_compiling():
        if _pytree.tree_any(lambda length: isinstance(length, torch.SymInt), lengths):
            return _stacked(lengths)
        lengths = readable(as_array("lengths", lengths))[0].copy()
    return torch.as_tensor(lengths, device="cpu")


def _stacked(sizes: Any) -> Tensor:
    """Return symbolic sizes as a tensor. In torch 2.6, `torch.tensor` makes constants of them."""
    if isinstance(sizes, (list, tuple)):
        return torch.stack([_stacked(size) for size in sizes])
    return torch.full((), sizes, device="cpu")


def _topk(
    x: Tensor,
    k: int,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
    nan: str = "largest",
    lengths: Tensor | None = None,
    out_int32: bool = False,
) -> _Pair:
    for_onnx = _onnx.is_exporting()
    find = _onnx.topk_indices if for_onnx else torch.ops.pypto.topk_indices.default
    indices = find(x.detach(), lengths, k, dim, largest, sorted, nan, out_int32)
    places = (indices if lengths is None else indices.clamp(min=0)).long()
    if x.dtype in _SIGNED:
        values = x.view(_SIGNED[x.dtype]).gather(dim, places).view(x.dtype)
    else:
        values = (x if for_onnx else _unwatched(x)).gather(dim, places)
    if lengths is not None:
        values = _filled_up(values, indices < 0, largest)
    return values, indices


def _topk_of_traced_k(x: Tensor, k: Tensor, *options: Any) -> _Pair:
    """Run a call whose k `torch.jit.trace` has recorded as a tensor, being made from a size."""
    return _topk(x, int(k), *options)


def _unwatched(x: Tensor) -> Tensor:
    """Return x for `gather`, whose gradient needs only its shape but forbids changing it."""
    alias: Tensor = torch.ops.aten._unsafe_view.default(x, x.shape)
    return alias


def _filled_up(values: Tensor, spare: Tensor, largest: bool) -> Tensor:
    if values.dtype in _SIGNED:
        bits = values.view(_SIGNED[values.dtype])
        return bits.masked_fill(spare, 0 if largest else -1).view(values.dtype)
    return values.masked_fill(spare, _onnx.worst(values.dtype, largest))


def _options(k: int, dim: int, largest: bool, sorted: bool, nan: str, out_int32: bool) -> Options:
    index_type = DataType.DT_INT32 if out_int32 else DataType.DT_INT64
    return Options(k, dim, largest, sorted, NAN_ORDERS[one_of("nan", nan, NAN_ORDERS)], index_type)


@opaque
def _indices(x: Tensor, lengths: Tensor | None, *arguments: Any) -> Tensor:
    return select_plain(x.detach(), _options(*arguments), lengths).indices


def _fake_indices(x: Tensor, lengths: Tensor | None, *arguments: Any) -> Tensor:
    options = _options(*arguments)
    options = options._replace(dim=_checked_axis(x.shape, numpy_dtype(x.dtype), options))
    if lengths is not None:
        if lengths.is_meta and not x.is_meta:
            raise ParameterError("lengths is a meta tensor, but x holds data; pass CPU lengths")
        check_lengths_layout(numpy_dtype(lengths.dtype), lengths.shape, x.shape, options.dim)
    shape = options.with_length(x.shape, options.k) if x.ndim else ()
    return x.new_empty(shape, dtype=TORCH_DTYPES[options.index_type])


def _checked_axis(shape: Sequence[int], dtype: np.dtype[Any], options: Options) -> int:
    """Check k and dim without fixing a symbolic size to its present value, unless to refuse."""
    sizes, k, dim = [*shape] or [1], options.k, options.dim
    if all(type(n) is int for n in (k, *sizes)) or not -len(sizes) <= dim < len(sizes):
        return options.checked([int(size) for size in sizes], dtype).dim
    for holds in (k >= 0, k <= sizes[dim]):
        torch._check(holds, lambda: f"k={k} is out of range; use 0 to the length of axis {dim}")
    return dim % len(sizes)


def _batched_indices(
    info: Any, batch_axes: tuple[Any, ...], x: Tensor, lengths: Tensor | None, *arguments: Any
) -> tuple[Tensor, int]:
    """Select for all of `vmap`'s batch at once, as one more axis in front."""

    def batch_first(tensor: Tensor, axis: int | None) -> Tensor:
        if axis is None:
            return tensor.expand(info.batch_size, *tensor.shape)
        return tensor.movedim(axis, 0)

    x = batch_first(x, batch_axes[0])
    lengths = None if lengths is None else batch_first(lengths, batch_axes[1])
    axis = _checked_axis(x.shape[1:], numpy_dtype(x.dtype), _options(*arguments))
    find, (k, _, *rest) = torch.ops.pypto.topk_indices.default, arguments
    if x.ndim == 1:  # A batch of scalars.
        return find(x[:, None], lengths, 1, 1, *rest)[:, 0], 0
    return find(x, lengths, k, axis + 1, *rest), 0


def _register(library: Any) -> None:
    tags = (torch.Tag.pt2_compliant_tag,)
    library.define(
        "topk_indices(Tensor x, Tensor? lengths, SymInt k, int dim, bool largest, bool sorted, "
        "str nan, bool out_int32) -> Tensor",
        tags=tags,
    )
    library.impl("topk_indices", _indices, "CPU")
    library.impl("topk_indices", torch.library.fallthrough_kernel, "Autograd")
    torch.library.register_fake("pypto::topk_indices", _fake_indices, lib=library)
    torch.library.register_vmap("pypto::topk_indices", _batched_indices, lib=library)
    for name, k_type, kernel in (
        ("topk", "SymInt", _topk),
        ("topk.traced_k", "Tensor", _topk_of_traced_k),
    ):
        library.define(
            f"{name}(Tensor x, {k_type} k, int dim=-1, bool largest=True, bool sorted=True, "
            'str nan="largest", Tensor? lengths=None, bool out_int32=False) '
            "-> (Tensor values, Tensor indices)",
            tags=tags,
        )
        library.impl(name, kernel, "CompositeImplicitAutograd")
        library.impl(name, kernel, "FuncTorchBatched")
    # So that a program which returns the result as it is can be saved.
    _pytree._register_namedtuple(TopKResult, serialized_type_name="pypto.TopKResult")


# The operators live as long as this does.
_library = torch.library.Library("pypto", "FRAGMENT")  # type: ignore[no-untyped-call]
_register(_library)
