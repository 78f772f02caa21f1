"""The options that several jobs take: `k`, `dim` and `nan`. Stored pickles name this module."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from .._core import arguments, containers
from .._core.arrays import is_torch
from .._core.dynamo import is_tracing
from .._core.errors import ParameterError

NaNOrder: TypeAlias = Literal["first", "largest", "last"]
NAN_ORDERS = {"first": 0, "largest": 1, "last": 2}  # Go's topk.NaNOrder.


class DimError(ParameterError, IndexError):
    """`dim` is no axis of the input. Torch raises an IndexError for that."""


def axis_of(shape: Sequence[int], dim: int) -> int:
    """Return `dim` counted from 0. As in torch, a scalar passes for a vector."""
    rank = max(len(shape), 1)
    if not -rank <= arguments.integer("dim", dim) < rank:
        raise DimError(
            f"dim={dim} is out of range for the shape {list(shape)}; use {-rank} to {rank - 1}"
        )
    return dim % rank


def count(name: str, value: Any) -> Any:
    """Return an integer as an int, unless torch traces it and would take that for a constant."""
    if type(value) is int and (is_tracing() or -(2**63) <= value < 2**63):
        return value
    if torch := sys.modules.get("torch"):
        if isinstance(value, torch.Tensor) and value.numel() == 1 and not is_tracing():
            value = value.item()  # Which stays symbolic in an export.
        if isinstance(value, (torch.SymInt, torch.fx.Proxy)):
            return value
        if is_tracing() and isinstance(value, np.ndarray):  # Dynamo's form of a NumPy integer.
            value = torch.as_tensor(value)
    return arguments.integer(name, value)


def nan_order(nan: object, data: object) -> NaNOrder:
    """Return the order of NaN that is given or, for None, the default for such data.

    Where NaN stands for a missing value, it never beats a real one.
    """
    if nan is None:
        is_array = type(data) is np.ndarray or is_torch(data)
        return "largest" if is_array or not containers.has_missing_values(data) else "last"
    order: Any = arguments.one_of("nan", nan, NAN_ORDERS)
    return order  # type: ignore[no-any-return]


def nan_number(nan: str) -> int:
    """Return Go's number for an operator's order of NaN."""
    return NAN_ORDERS[arguments.one_of("nan", nan, NAN_ORDERS)]
