"""`host.RunningTopK`. Python owns its memory, and Go does each step on it."""

from __future__ import annotations

import os
import threading
import weakref
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._core import arguments, arrays
from .._core.arrays import NUMPY_DTYPES, Array
from .._core.dynamo import opaque
from .._core.enums import DataType
from .._core.errors import ParameterError, PyptoError
from .._core.native import go
from .._tensor import TopKResult
from ._job import INT64, NAN_ORDERS, NaNOrder, empty, integers, read

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_TAKE_BLOCK, _TAKE_RESULT, _WRITE_RESULT = range(3)  # The actions of Go's fused.Step.
_PICKLE_FORMAT = 1
_accumulators: weakref.WeakSet[RunningTopK] = weakref.WeakSet()


def _renew_locks() -> None:
    """Free a forked child's accumulators from the threads that it has not inherited."""
    for accumulator in _accumulators:
        accumulator._lock = threading.RLock()


os.register_at_fork(after_in_child=_renew_locks)


class _Layout(NamedTuple):
    """What the first block fixes."""

    rows: int
    element: DataType
    is_torch: bool

    def __str__(self) -> str:
        kind = "torch tensor" if self.is_torch else "NumPy array"
        return f"{self.rows} rows of {NUMPY_DTYPES[self.element]} in a {kind}"


class RunningTopK:
    """The best k items of each row, over scores that come a block at a time.

    The result is that of one `topk` over all the scores, ties included, in whatever order blocks
    come and accumulators merge. It can be pickled, and shared among threads.

    largest, nan: as in `topk`.
    exclude: a pair (rows, ids) of integer vectors. Those items never appear in those rows.
    """

    @opaque
    def __init__(
        self,
        k: int,
        largest: bool = True,
        *,
        nan: NaNOrder = "largest",
        exclude: tuple[ArrayLike, ArrayLike] | None = None,
    ) -> None:
        self._k, self._largest = arguments.integer("k", k), arguments.boolean("largest", largest)
        if self._k < 0:
            raise ParameterError(f"k={self._k} is negative; use 0 or more")
        self._nan = arguments.one_of("nan", nan, NAN_ORDERS)
        self._excluded = _sorted_pairs(((), ()) if exclude is None else exclude)
        self._next_offset = 0
        self._state: _State | None = None
        self._lock = threading.RLock()
        _accumulators.add(self)

    def __repr__(self) -> str:
        return f"RunningTopK(k={self._k}, largest={self._largest}, nan={self._nan!r})"

    @opaque
    def update(self, scores: ArrayLike, offset: int | None = None) -> None:
        """Take in the scores, shaped (rows, n), of the n items from `offset` on.

        Without `offset`, the block follows the previous one. The first block fixes the rows, the
        dtype and the kind of array. A refused block changes nothing.
        """
        is_torch = arrays.is_torch(scores)
        block, element, shape = read("scores", scores)
        if len(shape) != 2:
            raise ParameterError(
                f"scores has the shape {list(shape)}; pass (rows, items), as scores[None] "
                "is for one row"
            )
        with self._lock:
            start = self._next_offset if offset is None else arguments.integer("offset", offset)
            state = self._state_for((shape[0], element, is_torch))
            state.step(_TAKE_BLOCK, block, start, None, None)
            self._state, self._next_offset = state, start + shape[1]

    @opaque
    def merge(self, other: RunningTopK) -> None:
        """Take in the items of another accumulator with the same settings, which stays as it is.

        A block without `offset` then follows the later of their two previous blocks.
        """
        if not isinstance(other, RunningTopK):
            raise TypeError(f"other must be a RunningTopK, not {arguments.described(other)}")
        if (self._k, self._largest, self._nan) != (other._k, other._largest, other._nan):
            raise ParameterError(f"{self} cannot merge {other}; give both the same settings")
        with other._lock:
            if (state := other._state) is None:
                return
            best, next_offset = state.result(False), other._next_offset
        with self._lock:
            self._take_result(state.layout, *best)
            self._next_offset = max(self._next_offset, next_offset)

    @opaque
    def result(self) -> TopKResult[Any]:
        """Return the best values so far and their ids, shaped (rows, k), best first.

        Spare slots hold the id -1 and the dtype's worst value. More blocks may follow.
        """
        with self._lock:
            if self._state is None:
                raise ParameterError(
                    "no block has come, so the rows are unknown; call update first"
                )
            return self._state.result(self._state.layout.is_torch)

    def _take_result(self, layout: tuple[Any, ...], values: Array, ids: Array) -> None:
        state = self._state_for(layout)
        state.step(_TAKE_RESULT, None, 0, values, ids)
        self._state = state

    def _state_for(self, layout: tuple[Any, ...]) -> _State:
        """Return the state, or at first a new one, to be kept if the step succeeds."""
        if (state := self._state) is None:
            settings = self._k, self._largest, NAN_ORDERS[self._nan]
            return _State(settings, _Layout(*layout), self._excluded)
        if layout != state.layout:
            raise ParameterError(
                f"the scores are {_Layout(*layout)}, but the first block was {state.layout}; "
                "convert them, or use another accumulator"
            )
        return state

    def __getstate__(self) -> dict[str, Any]:
        """Return the stored format that docs/jobs.md describes. Later releases must read it."""
        with self._lock:
            stored = {
                "format": _PICKLE_FORMAT,
                "k": self._k,
                "largest": self._largest,
                "nan": self._nan,
                "exclude": tuple(map(_to_bytes, self._excluded)),
                "next_offset": self._next_offset,
            }
            if self._state is None:
                return stored
            (rows, _, is_torch), (values, indices) = self._state.layout, self._state.result(False)
        return stored | {
            "rows": rows,
            "dtype": values.dtype.name,
            "kind": "torch" if is_torch else "numpy",
            "values": _to_bytes(values),
            "indices": _to_bytes(indices),
        }

    def __setstate__(self, stored: dict[str, Any]) -> None:
        if stored["format"] != _PICKLE_FORMAT:
            raise ParameterError(
                f"the RunningTopK was pickled in format {stored['format']}, and this release "
                f"reads format {_PICKLE_FORMAT}; upgrade pypto-go"
            )
        rows, ids = (_from_bytes(part, "int64", -1) for part in stored["exclude"])
        RunningTopK.__init__(
            self, stored["k"], stored["largest"], nan=stored["nan"], exclude=(rows, ids)
        )
        self._next_offset = stored["next_offset"]
        if "rows" in stored:
            shape = stored["rows"], self._k
            values, element = arrays.readable(_from_bytes(stored["values"], stored["dtype"], shape))
            layout = len(values), element, stored["kind"] == "torch"
            self._take_result(layout, values, _from_bytes(stored["indices"], "int64", shape))


class _State:
    """The arrays of Go's fused.Running."""

    def __init__(
        self, settings: tuple[int, bool, int], layout: _Layout, excluded: tuple[Array, Array]
    ) -> None:
        (rows, element, _), (excluded_rows, excluded_ids) = layout, excluded
        if excluded_rows.size and excluded_rows[-1] >= rows:
            raise ParameterError(
                f"exclude names row {excluded_rows[-1]}, but the scores have {rows} rows; "
                "pass the rows first and the ids second"
            )
        self.layout, self._shape, room = layout, (rows, settings[0]), (rows, 2 * settings[0])
        arrays.check_size(room, NUMPY_DTYPES[INT64])
        self._is_stepping = False
        self._fields = (
            *settings,
            np.empty(room, NUMPY_DTYPES[element]),
            np.empty(room, np.int64),
            np.zeros((rows, 3), np.int64),
            excluded_rows.searchsorted(np.arange(rows + 1)),
            excluded_ids,
        )

    def step(self, *operands: Any) -> None:
        if self._is_stepping:  # The rows may be half written.
            raise PyptoError(
                "a signal handler or a fork has caught the RunningTopK in the middle of a call; "
                "use it, or fork, once that call has returned"
            )
        try:
            self._is_stepping = True
            go.RunningStep(*self._fields, *operands)
        finally:
            self._is_stepping = False

    def result(self, as_torch: bool) -> TopKResult[Any]:
        values, ids = (empty(as_torch, self._shape, t) for t in (self.layout.element, INT64))
        self.step(_WRITE_RESULT, None, 0, values, ids)
        return TopKResult(values, ids)


def _sorted_pairs(exclude: object) -> tuple[Array, Array]:
    """Return the rows and the ids of the exclusions, ordered by row and then by id."""
    if not isinstance(exclude, tuple | list) or len(exclude) != 2:
        raise TypeError(
            f"exclude must be a pair (rows, ids), not {arguments.described(exclude)}; "
            "for a tensor, use nonzero(as_tuple=True)"
        )
    rows, ids = (integers("exclude", part) for part in exclude)
    if rows.ndim != 1 or rows.shape != ids.shape:
        raise ParameterError(
            f"exclude has the shapes {list(rows.shape)} and {list(ids.shape)}; "
            "pass two vectors of one length"
        )
    if (least := min(rows.min(initial=0), ids.min(initial=0))) < 0:
        raise ParameterError(f"exclude holds {least}; rows and ids count from 0")
    order = np.lexsort((ids, rows))
    return rows[order], ids[order]


def _to_bytes(array: Array) -> bytes:
    return array.view(f"u{array.itemsize}").astype(f"<u{array.itemsize}").tobytes()


def _from_bytes(data: bytes, dtype: str, shape: int | tuple[int, int]) -> Array:
    size = np.dtype(dtype).itemsize
    return np.frombuffer(data, f"<u{size}").astype(f"u{size}").view(dtype).reshape(shape)
