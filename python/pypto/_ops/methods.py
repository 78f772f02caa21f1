"""The operations that are also methods of Tensor, which declares their types."""

from __future__ import annotations

from .._tensor import Tensor, TensorLike, TopKResult, method
from . import companions
from .topk import topk as select


@method
def topk(self: Tensor, k: int, dim: int | None = None, largest: bool = True) -> TopKResult:
    """Return `pypto.topk(self, k, dim, largest)`."""
    return select(self, k, dim, largest)


@method
def argsort(self: Tensor, dim: int | None = None, descending: bool = False) -> Tensor:
    """Return `pypto.argsort(self, dim, descending)`."""
    return companions.argsort(self, dim, descending)


@method
def gather(self: Tensor, dim: int, index: TensorLike) -> Tensor:
    """Return `pypto.gather(self, dim, index)`."""
    return companions.gather(self, dim, index)
