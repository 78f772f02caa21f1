"""Reads `exclude`: the items that must never appear in some rows of a result."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .._core import arguments
from .._core.arrays import Array
from .._core.dynamo import opaque
from .._core.errors import DTypeError, ParameterError
from ._job import integers


class _FormError(DTypeError, ParameterError):
    """`exclude` is of a type that could be misread."""


class Exclusions(NamedTuple):
    """Distinct pairs of a row and an id, in order, as private int64 vectors."""

    rows: Array
    ids: Array
    shape: tuple[int, ...] | None = None  # Of the matrix, if they came as one.

    def starts(self, rows: int, items: int | None = None) -> Array:
        """Return where the ids of each of so many rows start, and then where the last ones end.

        The exclusions must fit those rows, and the number of items if that is known.
        """
        if self.shape and self.shape != (rows, self.shape[1] if items is None else items):
            raise ParameterError(
                f"exclude has the shape {list(self.shape)}; give it {rows} rows, and a column "
                f"for each {'item' if items is None else f'of the {items} items'}"
            )
        if self.rows.size and self.rows[-1] >= rows:
            raise ParameterError(
                f"exclude names row {self.rows[-1]}, but there are {rows} rows; "
                "pass the rows first and the ids second"
            )
        if items is not None and (last := self.ids.max(initial=-1)) >= items:
            raise ParameterError(f"exclude names item {last}; use ids below the {items} items")
        return self.rows.searchsorted(np.arange(rows + 1))


def read_exclusions(exclude: Any) -> Exclusions:
    """Read None, a tuple (rows, ids), or the nonzero entries of a SciPy sparse matrix."""
    return checked_pairs(*pairs(((), ()) if exclude is None else exclude))


def pairs(exclude: Any) -> tuple[Any, Any, list[int]]:
    """Return the rows and the ids of `exclude`, unread, and its shape if it is a matrix."""
    if hasattr(type(exclude), "tocsr"):
        return _of_matrix(exclude)
    if not isinstance(exclude, tuple) or len(exclude) != 2 or any(x is None for x in exclude):
        raise _FormError(
            f"exclude is {arguments.described(exclude)}; pass a SciPy sparse matrix, or the pair "
            "(rows, ids) as a tuple, which mask.nonzero() gives (in torch, with as_tuple=True). "
            "Of a list for each row, make "
            "(np.repeat(range(len(lists)), [*map(len, lists)]), [*itertools.chain(*lists)])"
        )
    return exclude[0], exclude[1], []


def checked_pairs(rows: Any, ids: Any, shape: list[int]) -> Exclusions:
    """Read what `pairs` gives."""
    rows, ids = integers("exclude", rows), integers("exclude", ids)
    if rows.ndim != 1 or rows.shape != ids.shape:
        raise ParameterError(
            f"exclude has the shapes {list(rows.shape)} and {list(ids.shape)}; "
            "pass two vectors of one length, the rows and the ids"
        )
    if (least := min(rows.min(initial=0), ids.min(initial=0))) < 0:
        raise ParameterError(f"exclude holds {least}; rows and ids count from 0")
    return Exclusions(*_in_order(rows, ids), tuple(shape) or None)


@opaque
def _of_matrix(matrix: Any) -> tuple[Array, Array, list[int]]:
    if matrix.ndim != 2:
        raise ParameterError(
            f"exclude has the shape {list(matrix.shape)}; reshape it to (rows, items)"
        )
    merged = matrix.tocsr(copy=True)
    merged.sum_duplicates()
    rows, ids = merged.nonzero()
    return rows, ids, [*matrix.shape]


def _in_order(rows: Array, ids: Array) -> tuple[Array, Array]:
    """Return the distinct pairs by row and then by id. Most come so, and need no sort."""
    if _rises(rows, ids).all():
        return rows, ids
    width = int(ids.max()) + 1
    if (int(rows.max()) + 1) * width < 2**63:  # One key sorts many times faster than two.
        rows, ids = np.divmod(np.sort(rows * width + ids), width)
    else:
        order = np.lexsort((ids, rows))
        rows, ids = rows[order], ids[order]
    distinct = np.r_[True, _rises(rows, ids)]
    return rows[distinct], ids[distinct]


def _rises(rows: Array, ids: Array) -> Array:
    rising: Array = (rows[1:] > rows[:-1]) | ((rows[1:] == rows[:-1]) & (ids[1:] > ids[:-1]))
    return rising
