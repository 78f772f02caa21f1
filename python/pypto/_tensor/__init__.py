"""Tensor, its views, and conversion from other libraries."""

from .convert import as_tensor, from_dlpack, from_numpy, from_torch
from .memory import zeros
from .results import blank
from .tensor import (
    Tensor,
    TensorLike,
    TopKResult,
    _restore,
    method,
    plain,
    shape_of,
    valid_part,
    wrap,
)
from .views import view

__all__ = [
    "Tensor",
    "TensorLike",
    "TopKResult",
    "_restore",
    "as_tensor",
    "blank",
    "from_dlpack",
    "from_numpy",
    "from_torch",
    "method",
    "plain",
    "shape_of",
    "valid_part",
    "view",
    "wrap",
    "zeros",
]
