"""The options that `sample` and `filter_logits` take for each row."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from .._core import arguments
from .._core.dynamo import opaque
from .._core.enums import DataType
from .._core.errors import ParameterError
from .._core.native import go
from ._job import Shape, integers, reals
from ._torch import is_plain, is_symbolic, is_tensor

if TYPE_CHECKING:
    from torch import Tensor

# The options in the order of Go's arguments, and the types that it takes as they are.
_TYPES = {"temperature": float, "top_k": int, "top_p": float, "min_p": float, "uniform": float}
_READY = frozenset(product(*((kind, type(None)) for kind in _TYPES.values())))


def for_rows(logits: Any, options: Sequence[Any]) -> Sequence[Any]:
    """Return each option as Go takes it: None, a number, or a private array shaped as the rows."""
    if tuple(map(type, options)) in _READY and abs(options[1] or 0) <= sys.maxsize:
        return options
    rows = tuple(logits.shape)[:-1]
    return [_spread(name, value, rows) for name, value in zip(_TYPES, options, strict=True)]


@opaque
def check_ranges(*options: Any) -> None:
    """Have Go refuse options that suit no logits. Those whose values torch withholds pass."""
    given = zip(_TYPES, (*options, None), strict=False)
    known = [_numbers(name, value) if _is_known(value) else None for name, value in given]
    go.Sample(np.empty(1), *known, None, None)


def run_batch(run: Any, logits: Tensor, *others: Any) -> Any:
    """Run `vmap`'s batch, which leads every tensor. The options' own axes count from the end."""

    def aligned(option: Tensor) -> Tensor:
        return option[(slice(None), *[None] * (logits.ndim - 1 - option.ndim))]

    return run(logits, *(aligned(other) if is_tensor(other) else other for other in others))


def _spread(name: str, value: Any, rows: Shape) -> Any:
    numbers = _numbers(name, value)
    if type(numbers) is not np.ndarray or numbers.shape == rows:
        return numbers
    return np.broadcast_to(numbers.reshape(_fitted(name, numbers.shape, rows)), rows).copy()


def _numbers(name: str, value: Any) -> Any:
    """Return an option as a number, or as a contiguous copy with at least one axis."""
    if value is None or (type(value) is float and name != "top_k"):
        return value
    if isinstance(value, (int, float, str)):
        return (arguments.integer if name == "top_k" else arguments.real)(name, value)
    array = integers(name, value) if name == "top_k" else reals(name, value, DataType.DT_DOUBLE)
    return array if array.ndim else array.item()


def _fitted(name: str, shape: Shape, rows: Shape) -> Shape:
    """Return an option's shape without the tokens' axis. It must broadcast to the rows."""
    own = shape[:-1] if len(shape) == len(rows) + 1 and shape[-1] == 1 else shape
    pairs = zip(reversed(own), reversed(rows), strict=False)
    if len(own) > len(rows) or any(size != wanted and size != 1 for size, wanted in pairs):
        raise ParameterError(
            f"{name} has the shape {list(shape)}; give one number, or an array that broadcasts to "
            f"the rows' shape {list(rows)}"
        )
    return own


def _is_known(value: object) -> bool:
    if isinstance(value, (list, tuple)):
        return all(map(_is_known, value))
    return is_plain(value) if is_tensor(value) else not is_symbolic(value)
