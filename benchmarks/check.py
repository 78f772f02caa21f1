"""Checks of a contender's answer, made before it is timed. They share no code with pypto."""

from __future__ import annotations

from typing import Any

import numpy as np

from .cases import Case
from .data import Array, comparable, is_integer


class WrongAnswer(Exception):
    """A contender did not solve the case, so its time would mean nothing."""


def stable_order(rows: Array, k: int, largest: bool) -> Array:
    """Return each row's best k positions: NaN first, then by value, then by position."""
    keys = comparable(rows)
    is_nan = np.isnan(keys)
    if is_integer(keys):
        keys = ~keys if largest else keys
    else:
        keys = np.where(is_nan, -np.inf, -keys if largest else keys)
    # Sorting only what reaches the k-th key is many times faster than sorting whole rows.
    reaches = keys <= np.partition(keys, k - 1)[:, k - 1 : k]
    row, position = np.nonzero(reaches)
    order = np.lexsort((keys[reaches], ~is_nan[reaches], row))
    starts = np.searchsorted(row, np.arange(len(rows)))
    best: Array = position[order[starts[:, None] + np.arange(k)]]
    return best


def exact_indices(case: Case, x: Array, answer: Any) -> None:
    """Demand the stable order."""
    indices = _as_rows(case, answer)
    if not np.array_equal(indices, stable_order(_as_rows(case, x), case.k, case.largest)):
        raise WrongAnswer(f"{case.name}: the indices are not those of the stable order")


def exact(case: Case, x: Array, answer: Any) -> None:
    """Demand the stable order, and values that are bit for bit the input's."""
    values, indices = (np.asarray(part) for part in answer)
    exact_indices(case, x, indices)
    wanted = np.take_along_axis(x, indices, case.axis)
    if (values.dtype, values.shape, values.tobytes()) != (x.dtype, wanted.shape, wanted.tobytes()):
        raise WrongAnswer(f"{case.name}: the values are not the input's at the indices")


def best_values(case: Case, x: Array, answer: Any) -> None:
    """Demand that the first row's indices lead to its best values, in order.

    Peers break ties as they please. This only shows that we asked them the right question.
    """
    row, indices = comparable(_as_rows(case, x)[0]), _as_rows(case, answer[1])[0]
    ranked = np.sort(row)[::-1] if case.largest else np.sort(row)
    if not np.array_equal(row[indices], ranked[: case.k]):
        raise WrongAnswer(f"{case.name}: a peer's indices do not lead to the best values")


def _as_rows(case: Case, array: Any) -> Array:
    return np.moveaxis(np.asarray(array), case.axis, 1)
