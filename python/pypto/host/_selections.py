"""What the jobs that select from segments, groups and cuts share."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from .._core.arguments import boolean, integer
from .._tensor import TopKResult
from ._job import Shape
from ._options import axis_of, count, nan_order
from ._torch import is_followed


def ragged_result(values: Any, best: Any, indices: Any, largest: bool) -> TopKResult[Any]:
    """Return the best of some parts of a vector, tied to it if torch wants derivatives."""
    if is_followed(values):
        from ._torch.gradients import picked

        best = picked(values, 0, indices.flatten(), largest).view(indices.shape)
    return TopKResult(best, indices)


def cut_arguments(
    x: object, k: object, dim: object, largest: object, magnitude: object, nan: object
) -> tuple[Any, int | None, bool, bool, str]:
    """Return the arguments that follow the input in the operators of a cut."""
    return (
        count("k", k),
        None if dim is None else integer("dim", dim),
        boolean("largest", largest),
        boolean("magnitude", magnitude),
        nan_order(nan, x),
    )


def cut_axis(shape: Shape, dim: int | None) -> tuple[int, bool]:
    """Return the axis from 0, and whether all the elements make one row instead."""
    return (0, True) if dim is None else (axis_of(shape, dim), not shape)


def batched_cut(run: Callable[..., Any], x: Any, k: int, dim: int | None, *rest: Any) -> Any:
    """Run a cut on a batch of inputs along the first axis, flattened if each is one row."""
    axis = 0 if dim is None else axis_of(x.shape[1:], dim)
    if dim is None or x.ndim == 1:
        x = x.reshape(x.shape[0], math.prod(x.shape[1:]))
    return run(x, k, axis + 1, *rest)
