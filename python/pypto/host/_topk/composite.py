"""`pypto::topk`, for tracers, compilers, transforms and subclasses.

It is the operator `topk_indices` and torch's own `gather`, from which it takes every derivative.
Saved programs and torch's caches hold calls of both, so neither schema may change.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from ..._core.enums import DataType
from .._options import NAN_ORDERS
from .._torch import onnx
from .._torch.gradients import picked
from .._torch.operators import TAGS, as_tensor, library
from .options import Options

_Pair = tuple[Tensor, Tensor]
_NAN_NAMES = tuple(NAN_ORDERS)


def call(x: Tensor, options: Options, lengths: Any) -> _Pair:
    """Call `pypto::topk`. Dynamo traces this function, and none of those below it."""
    k, dim, largest, ordered, nan, index_type = options
    x, lengths = as_tensor("x", x), None if lengths is None else as_tensor("lengths", lengths)
    arguments = k, dim, largest, ordered, _NAN_NAMES[nan], lengths, index_type == DataType.DT_INT32
    if onnx.is_exporting():  # The older exporter does not look into composite operators.
        return _topk(x, *arguments)
    overload = (
        torch.ops.pypto.topk.traced_k if isinstance(k, Tensor) else torch.ops.pypto.topk.default
    )
    values, indices = overload(x, *arguments)
    return values, indices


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
    if onnx.is_exporting():
        values, indices = onnx.topk(x, k, dim, largest, sorted, nan, lengths)
        return values, indices.int() if out_int32 else indices
    find = torch.ops.pypto.topk_indices.default
    indices = find(x.detach(), lengths, k, dim, largest, sorted, nan, out_int32)
    return picked(x, dim, indices, None if lengths is None else largest), indices


def _topk_of_traced_k(x: Tensor, k: Tensor, *options: Any) -> _Pair:
    """Run a call whose k `torch.jit.trace` has recorded as a tensor, being made from a size."""
    return _topk(x, int(k), *options)


for _name, _k, _kernel in ("topk", "SymInt", _topk), ("topk.traced_k", "Tensor", _topk_of_traced_k):
    library.define(
        f"{_name}(Tensor x, {_k} k, int dim=-1, bool largest=True, bool sorted=True, "
        'str nan="largest", Tensor? lengths=None, bool out_int32=False) '
        "-> (Tensor values, Tensor indices)",
        tags=TAGS,
    )
    library.impl(_name, _kernel, "CompositeImplicitAutograd")
    library.impl(_name, _kernel, "FuncTorchBatched")
