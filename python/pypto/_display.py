"""How a tensor shows itself."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ._enums import TileOpFormat

if TYPE_CHECKING:
    from ._tensor import Tensor


def tensor_text(tensor: Tensor) -> str:
    """Return the abridged values, the shape, the dtype, and whatever else is not the default."""
    fields = [f"shape={tensor.shape}", f"dtype={tensor.dtype}"]
    if tensor.valid_shape != tensor.shape:
        fields.append(f"valid_shape={tensor.valid_shape}")
    if tensor.format is not TileOpFormat.TILEOP_ND:
        fields.append(f"format={tensor.format}")
    if tensor.name:
        fields.append(f"name={tensor.name!r}")
    values = np.array2string(tensor._data, separator=", ", prefix="Tensor(", threshold=100)
    return f"Tensor({values}, {', '.join(fields)})"
