"""Checks of a contender's answer, made before it is timed. They share no code with pypto.

An answer is right if it is in order, and nothing outside it comes before its last element. That
takes a few passes to verify, where a reference would have to sort.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from .cases import Case
from .data import Array, comparable, valid_part


class WrongAnswer(Exception):
    """A contender did not solve the case, so its time would mean nothing."""


def exact_indices(case: Case, x: Array, answer: Any) -> None:
    """Demand the stable order: NaN first, then by value, then by position."""
    rows, indices = _rows_and_indices(case, x, answer)
    if not case.sorted:
        _demand(case, (np.diff(indices) > 0).all(), "the indices are not in index order")
        indices = _ranked(case, rows, indices)
    picked = np.take_along_axis(rows, indices, 1)
    earlier, later = np.s_[:, :-1], np.s_[:, 1:]
    in_order = _precedes(case, picked[earlier], picked[later], indices[earlier] < indices[later])
    # Laid out as the rows are, which makes the passes along another axis several times faster.
    before_last = np.less(np.arange(case.n), indices[:, -1:], out=np.empty_like(rows, bool))
    ahead = _precedes(case, rows, picked[:, -1:], before_last)
    # In order, the k - 1 others of each row are ahead, so one total speaks for every row.
    is_best = in_order.all() and np.count_nonzero(ahead) == in_order.size
    _demand(case, is_best, "the indices are not those of the stable order")


def exact(case: Case, x: Array, answer: Any) -> None:
    """Demand the stable order, and values that are bit for bit the input's."""
    exact_indices(case, x, answer[1])
    _demand_values(case, x, answer)


def best_values(case: Case, x: Array, answer: Any) -> None:
    """Demand each row's best values in order. Peers break ties as they please."""
    rows, indices = _rows_and_indices(case, x, answer[1])
    _demand(case, np.diff(np.sort(indices)).all(), "an index is repeated")
    picked = np.take_along_axis(rows, indices if case.sorted else _ranked(case, rows, indices), 1)
    beats, last = np.greater if case.largest else np.less, picked[:, -1:]
    has_all = np.count_nonzero(beats(rows, last)) == np.count_nonzero(beats(picked, last))
    in_order = not beats(picked[:, 1:], picked[:, :-1]).any()
    _demand(case, has_all and in_order, "the indices do not lead to the best values in order")
    if answer[0] is not None:
        _demand_values(case, x, answer)


def _precedes(case: Case, a: Array, b: Array, is_earlier: Array) -> Array:
    ahead: Array = a == b
    ahead &= is_earlier
    ahead |= a > b if case.largest else a < b
    if (is_nan := np.isnan(a)).any():
        ahead |= is_nan & (is_earlier | ~np.isnan(b))
    return ahead


def _ranked(case: Case, rows: Array, indices: Array) -> Array:
    """Reorder the indices best first. Ties keep their order."""
    keys = np.take_along_axis(rows, indices, 1)
    if case.largest:
        keys = -keys if keys.dtype.kind == "f" else ~keys
    return np.take_along_axis(indices, np.lexsort((keys, ~np.isnan(keys))), 1)


def _rows_and_indices(case: Case, x: Array, answer: Any) -> tuple[Array, Array]:
    rows = np.moveaxis(comparable(valid_part(case, x)), case.axis, -1)
    indices = np.moveaxis(np.asarray(answer), case.axis, -1)
    fits = indices.shape == (*rows.shape[:-1], case.k)
    in_range = fits and indices.min() >= 0 and indices.max() < case.n
    _demand(case, in_range, "the indices are not k positions in each row")
    return rows.reshape(-1, case.n), indices.reshape(-1, case.k)


def _demand_values(case: Case, x: Array, answer: Any) -> None:
    values, indices = map(_as_array, answer)
    wanted = np.take_along_axis(x, indices, case.axis).astype(x.dtype.newbyteorder("="))
    alike = (values.dtype, values.shape) == (wanted.dtype, wanted.shape)
    same = alike and values.tobytes() == wanted.tobytes()
    _demand(case, same, "the values are not the input's at the indices")


def _as_array(part: Any) -> Array:
    if str(part.dtype) == "torch.bfloat16":  # Torch will not hand these to NumPy.
        return np.asarray(part.float()).astype("bfloat16")
    return np.asarray(part)


def _demand(case: Case, holds: object, otherwise: str) -> None:
    if not holds:
        raise WrongAnswer(f"{case.name}: {otherwise}")
