"""`host.RunningTopK`. Python owns its memory, and Go does each step on it."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._core import arguments, arrays, system
from .._core.arrays import NUMPY_DTYPES, Array
from .._core.containers import torch_memory
from .._core.dynamo import opaque
from .._core.enums import DataType
from .._core.errors import ParameterError, PyptoError
from .._core.native import go
from .._tensor import TopKResult
from ._exclusions import Exclusions, read_exclusions
from ._job import INT64, Layout, Results, data_type, read, rooms_for
from ._options import NAN_ORDERS, NaNOrder, nan_order
from ._stored import check_format, from_bytes, to_bytes

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_PICKLE_FORMAT = 1
_accumulators: weakref.WeakSet[RunningTopK] = weakref.WeakSet()


def _renew_locks() -> None:
    """Free a forked child's accumulators from the threads that it has not inherited."""
    for accumulator in _accumulators:
        accumulator._lock = threading.RLock()


system.after_fork(_renew_locks)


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

    largest, nan: as in `topk`. The default of `nan` follows the first block.
    exclude: items that never appear in some rows: a tuple (rows, ids) of integer vectors, or the
        nonzero entries of a SciPy sparse matrix shaped (rows, items).
    """

    @opaque
    def __init__(
        self,
        k: int,
        largest: bool = True,
        *,
        nan: NaNOrder | None = None,
        exclude: Any = None,
    ) -> None:
        self._k, self._largest = arguments.integer("k", k), arguments.boolean("largest", largest)
        if self._k < 0:
            raise ParameterError(f"k={self._k} is negative; use 0 or more")
        self._nan = None if nan is None else nan_order(nan, None)
        self._excluded = read_exclusions(exclude)
        self._next_offset = 0
        self._state: _State | None = None
        self._lock = threading.RLock()
        _accumulators.add(self)

    def __repr__(self) -> str:
        return f"RunningTopK(k={self._k}, largest={self._largest}, nan={self._nan!r})"

    def update(self, scores: ArrayLike, offset: int | None = None) -> None:
        """Take in the scores, shaped (rows, n), of the n items from `offset` on.

        Without `offset`, the block follows the previous one. The first block fixes the rows, the
        dtype and the kind of array. A refused block changes nothing, and an interrupted one can be
        given again.
        """
        move: list[int] = []
        try:
            self._update(scores, offset, move)
            del scores  # Freeing a large block takes long enough for Ctrl-C to come.
            _admit_signals()
        except BaseException:
            # However late the interrupt came, the same call must mean the same items again.
            with self._lock:
                if move and self._next_offset == move[1]:
                    self._next_offset = move[0]
            raise

    @opaque
    def _update(self, scores: ArrayLike, offset: int | None, move: list[int]) -> None:
        """Take in a block, and note in `move` from where to where that moves the next offset."""
        block = read("scores", scores)
        if len(shape := block.shape) != 2:
            raise ParameterError(
                f"scores has the shape {list(shape)}; pass (rows, items), as scores[None] "
                "is for one row"
            )
        with self._lock:
            start = self._next_offset if offset is None else arguments.integer("offset", offset)
            nan = self._nan or nan_order(None, scores)
            state = self._state_for(
                (shape[0], data_type(block.dtype), type(block) is not np.ndarray), nan
            )
            state.step(go.RunningUpdate, block, start)
            move += self._next_offset, start + shape[1]
            self._nan, self._state, self._next_offset = nan, state, move[1]

    @opaque
    def merge(self, other: RunningTopK) -> None:
        """Take in the items of another accumulator with the same settings, which stays as it is.

        A block without `offset` then follows the later of their two previous blocks.
        """
        if not isinstance(other, RunningTopK):
            raise TypeError(f"other must be a RunningTopK, not {arguments.described(other)}")
        with other._lock:
            state, nan, next_offset = other._state, other._nan, other._next_offset
            best = state and state.result(False)
        with self._lock:
            orders = {self._nan, nan} - {None}
            if (self._k, self._largest) != (other._k, other._largest) or len(orders) > 1:
                raise ParameterError(f"{self} cannot merge {other}; give both the same settings")
            if state and best and nan:
                self._take_result(state.layout, nan, *best)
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

    def _take_result(
        self, layout: tuple[Any, ...], nan: NaNOrder, values: Array, ids: Array
    ) -> None:
        state = self._state_for(layout, nan)
        state.step(go.RunningMerge, values, ids)
        self._nan, self._state = nan, state

    def _state_for(self, layout: tuple[Any, ...], nan: NaNOrder) -> _State:
        """Return the state, or at first a new one, to be kept if the step succeeds."""
        if (state := self._state) is None:
            return _State(self._k, self._largest, nan, _Layout(*layout), self._excluded)
        if layout != state.layout:
            raise ParameterError(
                f"the scores are {_Layout(*layout)}, but the first block was {state.layout}; "
                "convert them, or use another accumulator"
            )
        return state

    def __getstate__(self) -> dict[str, Any]:
        """Return the stored format that docs/jobs.md describes. Later releases must read it."""
        with self._lock:
            stored: dict[str, Any] = {
                "format": _PICKLE_FORMAT,
                "k": self._k,
                "largest": self._largest,
                "nan": self._nan,
                "exclude": (to_bytes(self._excluded.rows), to_bytes(self._excluded.ids)),
                "next_offset": self._next_offset,
            }
            if self._excluded.shape:
                stored["exclude_shape"] = self._excluded.shape
            if self._state is None:
                return stored
            (rows, _, is_torch), (values, indices) = self._state.layout, self._state.result(False)
        return stored | {
            "rows": rows,
            "dtype": values.dtype.name,
            "kind": "torch" if is_torch else "numpy",
            "values": to_bytes(values),
            "indices": to_bytes(indices),
        }

    def __setstate__(self, stored: dict[str, Any]) -> None:
        check_format("RunningTopK", stored["format"], _PICKLE_FORMAT)
        rows, ids = (from_bytes(part, "int64", -1) for part in stored["exclude"])
        RunningTopK.__init__(
            self, stored["k"], stored["largest"], nan=stored["nan"], exclude=(rows, ids)
        )
        self._excluded = self._excluded._replace(shape=stored.get("exclude_shape"))
        self._next_offset = stored["next_offset"]
        if "rows" in stored:
            shape = stored["rows"], self._k
            values, element = arrays.readable(from_bytes(stored["values"], stored["dtype"], shape))
            layout = len(values), element, stored["kind"] == "torch"
            ids = from_bytes(stored["indices"], "int64", shape)
            self._take_result(layout, stored["nan"], values, ids)


def _admit_signals() -> None:
    """Do nothing. Python runs the handlers of pending signals as it enters a function."""


class _State:
    """The memory of Go's fused.Running."""

    def __init__(
        self, k: int, largest: bool, nan: NaNOrder, layout: _Layout, excluded: Exclusions
    ) -> None:
        self.layout, self._shape, self._is_stepping = layout, (layout.rows, k), False
        settings = arrays.vector([k, largest, NAN_ORDERS[nan], layout.element, layout.rows])
        memory = np.zeros(go.RunningWords(settings), np.int64)
        self._operands = settings, memory, excluded.starts(layout.rows), excluded.ids

    def step(self, operation: Callable[..., Any], *operands: Any) -> Any:
        if self._is_stepping:  # The rows may be half written.
            raise PyptoError(
                "a signal handler or a fork has caught the RunningTopK in the middle of a call; "
                "use it, or fork, once that call has returned"
            )
        try:
            self._is_stepping = True
            return operation(*self._operands, *operands)
        finally:
            self._is_stepping = False

    def result(self, as_torch: bool) -> TopKResult[Any]:
        kind, dtype = (
            torch_memory.Tensor if as_torch else np.ndarray,
            NUMPY_DTYPES[self.layout.element],
        )
        best: TopKResult[Any] = self.step(
            go.RunningResult, rooms_for(_results, kind, self._shape, dtype)
        )
        return best


def _results(best: Layout) -> Results:
    return TopKResult(best, (best.shape, INT64))
