"""The way into every host call: any input as an array."""

from __future__ import annotations

from .._core import containers
from .._core.arrays import Array
from .._tensor import Tensor, valid_part


def as_array(name: str, value: object) -> Array:
    """Return a plain array that nobody else holds, for use during this call only.

    It shares memory, whatever the layout; `arrays.readable` makes it one that Go can read.
    """
    if isinstance(value, Tensor):
        return valid_part(value).view()
    return containers.to_array(name, value)
