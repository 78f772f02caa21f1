"""What the jobs on logits share."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import numpy as np

from .._core.arrays import NUMPY_DTYPES, Array
from ._job import Shape, data_type, known

if TYPE_CHECKING:
    from torch import Tensor


def with_best(shape: Shape, k: int) -> Shape:
    """Return the shape of the best k in each row. Go refuses a k that does not fit, unwritten."""
    return (*shape[:-1], k if shape and 0 <= k <= shape[-1] else 0)


def without_rows(logits: Tensor, stand_in: int = 1) -> Array:
    """Return an empty batch like some fake logits, for which a job makes its checks and no more.

    stand_in: the length of a last axis whose size is symbolic.
    """
    length = [known(n, stand_in) for n in logits.shape[-1:]]
    return np.empty([0, *length] if length else [], NUMPY_DTYPES[data_type(logits)])


def is_symbolic(value: object) -> bool:
    """Report whether a value is a number that a tracer follows. Dynamo's pass for plain ones."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, (torch.SymInt, torch.SymFloat, torch.fx.Proxy))
