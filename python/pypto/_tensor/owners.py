"""The door to a tensor's memory for every write, which tells torch if the memory is its own.

Views of views all end in one array, so the owner is found from the memory, not from the Tensor.
"""

from __future__ import annotations

import weakref
from typing import TYPE_CHECKING

import numpy as np

from .._core import arrays
from .._core.arrays import Array
from .._core.errors import ParameterError
from .tensor import Tensor

if TYPE_CHECKING:
    import torch

# By the id of the array over each one's memory, for as long as that array lives.
_lenders: dict[int, torch.Tensor] = {}


def _root(array: Array) -> Array:
    while isinstance(base := array.base, np.ndarray):
        array = base
    return array


def lend(array: Array, owner: torch.Tensor) -> None:
    """Record whose memory a borrowed array lies over."""
    root = _root(array)
    _lenders[id(root)] = owner
    weakref.finalize(root, _lenders.pop, id(root), None)


def writable(tensor: Tensor) -> Array:
    """Return the tensor's memory for a write that has passed every other check."""
    data = tensor._data
    if not data.flags.writeable:
        name = f" {tensor.name!r}" if tensor.name else ""
        raise ParameterError(
            f"the tensor{name} shares a read-only array, or views memory that it had to copy, as "
            "unaligned or byte-swapped; use a plain, writable copy of the array instead"
        )
    if (root := _root(data)).base is None:  # NumPy's own memory.
        return data
    if arrays.is_torch(owner := _lenders.get(id(root), root.base)):
        from .autograd import record_write

        record_write(owner)
    return data
