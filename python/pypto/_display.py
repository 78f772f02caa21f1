"""How a tensor shows itself."""

from __future__ import annotations

import math
from html import escape
from typing import TYPE_CHECKING

import numpy as np

from ._enums import TileOpFormat

if TYPE_CHECKING:
    from ._tensor import Tensor

_MOST_VALUES = 100


def _fields(tensor: Tensor) -> str:
    """Return the shape, the dtype, and whatever else is not the default."""
    fields = [f"shape={tensor.shape}", f"dtype={tensor.dtype}"]
    if tensor.valid_shape != tensor.shape:
        fields.append(f"valid_shape={tensor.valid_shape}")
    if tensor.format is not TileOpFormat.TILEOP_ND:
        fields.append(f"format={tensor.format}")
    if tensor.name:
        fields.append(f"name={tensor.name!r}")
    return ", ".join(fields)


def _values(tensor: Tensor, prefix: str = "") -> str:
    """Return the abridged values. Of a view that overhangs its input, those that exist."""
    data = tensor._data
    for edge in (3, 2, 1):  # NumPy abridges each axis alone, which leaves too much of many axes.
        if math.prod(min(size, 2 * edge) for size in data.shape) <= _MOST_VALUES:
            return np.array2string(
                data, separator=", ", prefix=prefix, threshold=_MOST_VALUES, edgeitems=edge
            )
    return "..."


def tensor_text(tensor: Tensor) -> str:
    """Return the tensor as text."""
    return f"Tensor({_values(tensor, 'Tensor(')}, {_fields(tensor)})"


def tensor_html(tensor: Tensor) -> str:
    """Return the tensor for a notebook, which looks for no formulas within `code` and `pre`."""
    return (
        f"<div><b>Tensor</b> <code>{escape(_fields(tensor))}</code>"
        f"<pre>{escape(_values(tensor))}</pre></div>"
    )
