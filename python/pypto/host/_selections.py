"""What the jobs that select from segments, groups and cuts share.

Their shapes are worked out once, for real arrays and for fake tensors, whose sizes may be symbolic.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from .._core.arguments import boolean, integer
from .._core.arrays import NUMPY_DTYPES, check_size
from .._tensor import TopKResult
from ._job import INT64, Shape, count, nan_order
from ._options import DimError, demand
from ._torch import is_followed


def ragged_shape(values: Shape, rows: int, k: int) -> Shape:
    """Return the shape of the best k of some parts of a vector."""
    demand(len(values) == 1, lambda: f"values has the shape {list(values)}; pass a vector")
    demand(k >= 0, lambda: f"k={k} is negative; use 0 or more")
    if type(rows) is type(k) is int:
        check_size((rows, k), NUMPY_DTYPES[INT64])
    return rows, k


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


def cut_axis(shape: Shape, k: int, dim: int | None, least: int) -> int | None:
    """Check a k that counts from `least`, and return the axis from 0, or None for all elements."""
    rank = max(len(shape), 1)
    if dim is not None and not -rank <= dim < rank:
        raise DimError(
            f"dim={dim} is out of range for the shape {list(shape)}; use {-rank} to {rank - 1}"
        )
    axis = dim % rank if shape and dim is not None else None
    length = math.prod(shape) if axis is None else shape[axis]

    def refusal() -> str:
        return f"k={k} is out of range for a row of {length} elements; use {least} to {length}"

    demand(length >= least, lambda: f"a row is empty, so none has the rank k={k}; pass elements")
    demand(k >= least, refusal)
    demand(k <= length, refusal)
    return axis


def batched_cut(run: Callable[..., Any], x: Any, k: int, dim: int | None, *rest: Any) -> Any:
    """Run a cut on a batch of inputs along the first axis, flattened if each is one row."""
    axis = cut_axis(x.shape[1:], k, dim, 0)
    if axis is None:
        return run(x.reshape(x.shape[0], math.prod(x.shape[1:])), k, 1, *rest)
    return run(x, k, axis + 1, *rest)
