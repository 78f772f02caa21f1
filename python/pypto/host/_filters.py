"""The options that `sample` and `filter_logits` take for each row."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from .._core import arguments
from .._core.arrays import NUMPY_DTYPES
from .._core.dynamo import opaque
from .._core.enums import DataType
from .._core.errors import ParameterError
from .._core.native import go
from ._job import Shape, data_type, integers, reals
from ._logits import is_symbolic
from ._torch import is_plain, is_tensor

if TYPE_CHECKING:
    from torch import Tensor

# The options in the order of Go's arguments, and what None stands for in each.
_NAMES = ("temperature", "top_k", "top_p", "min_p", "uniform")
_NEUTRAL = (1.0, 0, 1.0, 0.0, 0.0)
_TYPES: Any = tuple(map(type, _NEUTRAL))
_TOP_K = _NAMES.index("top_k")


def for_rows(rows: Shape, *options: Any) -> list[Any]:
    """Return the options as Go takes them: each a number, or a private array shaped as the rows."""
    taken = list(options)
    for place, value in enumerate(options):
        if value is None:
            taken[place] = _NEUTRAL[place]
        elif type(value) is not _TYPES[place] or (place == _TOP_K and abs(value) > sys.maxsize):
            taken[place] = _spread(_NAMES[place], value, rows)
    return taken


@opaque
def check_ranges(*options: Any) -> None:
    """Have Go refuse options that suit no logits. Those whose values torch withholds pass."""
    known = [
        _numbers(name, value) if value is not None and _is_known(value) else neutral
        for name, neutral, value in zip(_NAMES, _NEUTRAL, (*options, None), strict=False)
    ]
    go.Sample(np.empty((0, 1)), *known, np.empty(0, np.int64), np.empty(0))


def check_fakes(logits: Tensor, *options: Tensor | None) -> None:
    """Refuse fake options whose dtype or shape does not suit the logits."""
    for name, option in zip(_NAMES, options, strict=False):
        if option is not None:
            _numbers(name, np.zeros(1, NUMPY_DTYPES[data_type(option)]))
            _fitted(name, tuple(option.shape), tuple(logits.shape[:-1]))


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
