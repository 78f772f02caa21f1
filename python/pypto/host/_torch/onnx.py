"""The selection in ONNX's own operators, since a model's runtime does not have ours.

Its TopK also gives a tie to the lower index. Where it puts NaN is left to the runtime.
"""

from __future__ import annotations

import math
import sys
from typing import Any

import torch
from torch import Tensor

from ..._core.errors import ParameterError


def is_exporting() -> bool:
    """Report whether one of `torch.onnx`'s exporters is at work."""
    return "torch.onnx" in sys.modules and torch.onnx.is_in_onnx_export()


def is_exporting_by_trace() -> bool:
    """Report whether the older exporter is, which does not look into composite operators."""
    jit: Any = torch.jit
    return jit.is_tracing() and is_exporting()


def worst(dtype: torch.dtype, largest: bool) -> float:
    """Return the value that fills up a short row."""
    if dtype.is_floating_point:
        return -math.inf if largest else math.inf
    if dtype is torch.bool:
        return not largest
    return torch.iinfo(dtype).min if largest else torch.iinfo(dtype).max


def topk_indices(
    x: Tensor,
    lengths: Tensor | None,
    k: int,
    dim: int,
    largest: bool,
    sorted: bool,
    nan: str,
    out_int32: bool,
) -> Tensor:
    """Stand in for `pypto::topk_indices` in a graph that is being exported."""
    if nan != "largest":
        raise ParameterError(
            f"ONNX has no order of NaN, so nan={nan!r} cannot be exported; "
            "leave nan= out, and replace NaN beforehand with torch.nan_to_num"
        )
    if lengths is not None:  # What is masked ties with the worst valid value, and so follows it.
        lengths = lengths.unsqueeze(dim)
        positions = torch.ones_like(x, dtype=torch.int64).cumsum(dim) - 1
        x = x.masked_fill(positions >= lengths, worst(x.dtype, largest))
    indices = x.topk(k, dim, largest).indices
    if not sorted:
        indices = indices.sort(dim).values
    if lengths is not None:
        indices = indices.masked_fill(indices >= lengths, -1)
    return indices.int() if out_int32 else indices
