"""Basic slicing of tensors."""

from types import EllipsisType
from typing import SupportsIndex, TypeAlias

import numpy as np

from .._core.arguments import described
from .._core.errors import ParameterError

_Part: TypeAlias = SupportsIndex | slice | EllipsisType | None
Key: TypeAlias = _Part | tuple[_Part, ...]


def checked(key: Key) -> tuple[_Part, ...]:
    """Return a key as a tuple, if it is basic: ints, slices, None and an ellipsis."""
    parts = key if isinstance(key, tuple) else (key,)
    for part in parts:
        basic = part is None or isinstance(part, int | np.integer | slice | EllipsisType)
        if not basic or isinstance(part, bool):
            raise TypeError(
                f"a Tensor takes ints and slices as indices, not {described(part)}; "
                "index tensor.numpy() instead"
            )
    return parts


def valid_shape(key: tuple[_Part, ...], shape: list[int], valid: list[int]) -> list[int] | None:
    """Return the valid shape of a slice that NumPy has accepted, or None if all of it is valid."""
    if valid == shape:
        return None
    parts = list(key if ... in key else (*key, ...))
    at, named = parts.index(...), sum(part is not None for part in parts) - 1
    parts[at : at + 1] = [slice(None)] * (len(shape) - named)

    axes, result, inside = zip(shape, valid, strict=True), [], True
    for part in parts:
        if part is None:
            result.append(1)
            continue
        size, length = next(axes)
        if isinstance(part, slice):
            result.append(_valid_count(range(size)[part], length))
        elif isinstance(part, SupportsIndex):
            inside = inside and range(size)[part] < length
    return result if inside else [0] * len(result)


def _valid_count(taken: range, length: int) -> int:
    if taken.step > 0:
        return len(range(taken.start, min(taken.stop, length), taken.step))
    if taken and taken[-1] < length <= taken[0]:
        raise ParameterError(
            f"the step {taken.step} would put invalid elements before valid ones; "
            f"slice the axis to its valid length {length} first"
        )
    return len(taken) if taken.start < length else 0
