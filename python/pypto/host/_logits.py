"""What the jobs on logits share when torch follows them."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from .._core.arguments import integer
from .._core.arrays import NUMPY_DTYPES, Array
from ._job import data_type

if TYPE_CHECKING:
    from torch import Tensor


def without_rows(logits: Tensor, stand_in: int = 1) -> Array:
    """Return an empty batch like some fake logits, for which a job makes its checks and no more.

    stand_in: the length of a last axis whose size is symbolic.
    """
    length = [known(n, stand_in) for n in logits.shape[-1:]]
    return np.empty([0, *length] if length else [], NUMPY_DTYPES[data_type(logits)])


def known(number: Any, stand_in: int) -> int:
    """Return an int, or a stand-in for a symbolic one, which a check must not pin to a value."""
    return number if type(number) is int else stand_in


def is_symbolic(value: object) -> bool:
    """Report whether a value is a number that a tracer follows. Dynamo's pass for plain ones."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, (torch.SymInt, torch.SymFloat, torch.fx.Proxy))


def size(name: str, value: Any) -> Any:
    """Return an argument for a schema's SymInt, without pinning a symbolic one to its value."""
    if (type(value) is int and -(2**63) <= value < 2**63) or is_symbolic(value):
        return value
    return integer(name, value)
