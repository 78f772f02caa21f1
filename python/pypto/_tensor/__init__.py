"""Tensor, its views, and conversion from other libraries."""

from .convert import as_tensor, from_dlpack, from_numpy, from_torch, view
from .tensor import Tensor, TensorLike, TopKResult, _restore, method, valid_part, wrap, zeros

__all__ = [
    "Tensor",
    "TensorLike",
    "TopKResult",
    "_restore",
    "as_tensor",
    "from_dlpack",
    "from_numpy",
    "from_torch",
    "method",
    "valid_part",
    "view",
    "wrap",
    "zeros",
]
