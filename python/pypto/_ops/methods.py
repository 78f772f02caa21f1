"""Operations as methods of Tensor."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from .._core import arguments
from .._core.enums import Named
from .._tensor import Tensor, TensorLike, TopKResult, method
from . import arithmetic, companions, writes
from .topk import topk as select


class CachePolicy(Named):
    """How a device's cache should treat a tensor."""

    NONE_CACHEABLE = 0


CachePolicy.__module__ = "pypto"


def attach(name: str, operation: Callable[..., object]) -> None:
    """Make an operation a method, if its first argument is a tensor and it is none already."""
    first = next(iter(operation.__annotations__.values()))
    if first.startswith("Tensor") and name not in vars(Tensor):
        setattr(Tensor, name, operation)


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


@method
def sum(self: Tensor, *positional: Any, **keywords: Any) -> Any:
    """Return `pypto.sum(self, dim, keepdim)`. `numpy.sum` calls this too, and gets its own."""
    if "axis" in keywords and "out" in keywords:
        return self.numpy().sum(**keywords)
    return arithmetic.sum(self, *positional, **keywords)


@method
def assemble(self: Tensor, src: Tensor, offsets: Sequence[int], parallel: bool = False) -> None:
    """Call `pypto.assemble(src, offsets, self)`."""
    writes.assemble(src, offsets, self, parallel)


@method
def set_cache_policy(self: Tensor, policy: CachePolicy, value: bool) -> None:
    """Accept a hint to the device's cache."""
    arguments.member("policy", policy, CachePolicy)
