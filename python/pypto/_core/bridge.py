"""Calls into Go, for callers to whom a microsecond does not matter.

Go reads an array's shape and strides from its header while the GIL is released. So pass only
plain arrays that no user can reach, such as those from `arrays.readable`.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import translated
from .native import go


def call(function: str, *arguments: object) -> Any:
    """Call an exported function. None goes as 0."""
    plain = [0 if a is None else a for a in arguments]
    try:
        return getattr(go, function)(*plain)
    except RuntimeError as error:
        raise translated(error) from None


def vector(numbers: Iterable[int]) -> NDArray[np.int64]:
    """Return integers in the form in which Go reads a list."""
    return np.array(list(numbers), np.int64)
