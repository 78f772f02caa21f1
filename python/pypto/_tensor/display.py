"""How a tensor shows itself."""

import math

import numpy as np

from .._core.arrays import Array

_MOST_VALUES = 100


def _values(data: Array, prefix: str = "") -> str:
    """Return the abridged values. Of a view that overhangs its input, those that exist."""
    for edge in (3, 2, 1):  # NumPy abridges each axis alone, which leaves too much of many axes.
        if math.prod(min(size, 2 * edge) for size in data.shape) <= _MOST_VALUES:
            return np.array2string(
                data, separator=", ", prefix=prefix, threshold=_MOST_VALUES, edgeitems=edge
            )
    return "..."


def as_text(data: Array, fields: str) -> str:
    """Return the tensor as text."""
    return f"Tensor({_values(data, 'Tensor(')}, {fields})"


def as_html(data: Array, fields: str) -> str:
    """Return the tensor for a notebook, which looks for no formulas within `code` and `pre`."""
    from html import escape  # Its table of entities would slow every `import pypto`.

    return (
        f"<div><b>Tensor</b> <code>{escape(fields)}</code><pre>{escape(_values(data))}</pre></div>"
    )
