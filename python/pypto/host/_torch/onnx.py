"""The selection in ONNX's own operators, since a model's runtime does not have ours.

Its TopK also gives a tie to the lower index. Where it puts NaN is left to the runtime.
"""

from __future__ import annotations

import inspect
import math
import sys

import torch
from torch import Tensor

from ..._core.errors import DTypeError, ParameterError

_NOT_IN_ONNX = (torch.uint16, torch.uint32, torch.uint64)
# What runtimes select from, for the types that they do not.
_WIDENED = {
    **dict.fromkeys((torch.bool, torch.int8, torch.uint8, torch.int16), torch.int32),
    torch.bfloat16: torch.float32,
}


def is_exporting() -> bool:
    """Report whether one of `torch.onnx`'s exporters is at work on this thread."""
    if not ("torch.onnx" in sys.modules and torch.onnx.is_in_onnx_export()):
        return False
    if torch.compiler.is_dynamo_compiling():
        return False  # Dynamo records our operators. The exporter looks into them later.
    frame = inspect.currentframe()  # Torch's own flag is one for all threads.
    while frame and not frame.f_globals.get("__name__", "").startswith("torch.onnx"):
        frame = frame.f_back
    return frame is not None


def worst(dtype: torch.dtype, largest: bool) -> float:
    """Return the value that fills up a short row."""
    if dtype.is_floating_point:
        return -math.inf if largest else math.inf
    if dtype is torch.bool:
        return int(not largest)
    return torch.iinfo(dtype).min if largest else torch.iinfo(dtype).max


def topk(
    x: Tensor, k: int, dim: int, largest: bool, sorted: bool, nan: str, lengths: Tensor | None
) -> tuple[Tensor, Tensor]:
    """Stand in for `pypto::topk` in a graph that is being exported."""
    if nan != "largest":
        raise ParameterError(
            f"ONNX has no order of NaN, so nan={nan!r} cannot be exported; "
            "leave nan= out, and replace NaN beforehand with torch.nan_to_num"
        )
    if x.dtype in _NOT_IN_ONNX:
        raise DTypeError(f"ONNX runtimes have no top-k of {x.dtype}; convert x to torch.int64")
    if not x.ndim:  # ONNX's TopK needs an axis.
        values, indices = topk(x[None], 1, 0, largest, True, nan, lengths)
        return values[0], indices[0]
    wide = x.to(_WIDENED[x.dtype]) if x.dtype in _WIDENED else x
    dim += x.ndim if dim < 0 else 0  # Opsets before 11 misread a negative axis.
    if lengths is None and sorted:  # They imitate `gather` by a product, which infinities spoil.
        values, indices = wide.topk(k, dim, largest)
        return values.to(x.dtype), indices
    limits = None if lengths is None else lengths.unsqueeze(dim)
    indices = _keys(wide, dim, largest, limits).topk(k, dim, largest).indices
    if not sorted:
        indices = indices.sort(dim).values
    values = wide.gather(dim, indices)
    if limits is not None:
        spare = indices >= limits
        values = values.masked_fill(spare, worst(x.dtype, largest))
        indices = indices.masked_fill(spare, -1)
    return values.to(x.dtype), indices


def _keys(x: Tensor, dim: int, largest: bool, limits: Tensor | None) -> Tensor:
    """Return numbers by which every valid element of a row comes before the others."""
    if limits is None:
        return x
    if x.is_floating_point():  # A runtime may rank NaN below even those, so it moves to infinity.
        x = x.double()
        x = x.masked_fill(x == math.inf, x.new_tensor(sys.float_info.max))
        x = x.masked_fill(x.isnan(), math.inf)
    positions = torch.ones_like(x, dtype=torch.int64).cumsum(dim) - 1
    return x.masked_fill(positions >= limits, worst(x.dtype, largest))  # A tie goes to the valid.
