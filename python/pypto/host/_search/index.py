"""`host.Index`. Python owns its memory, and Go fills and reads it."""

from __future__ import annotations

import os
import threading
from typing import Any, NamedTuple

import numpy as np

from ..._core import arguments, arrays
from ..._core.arrays import Array
from ..._core.dynamo import opaque
from ..._core.errors import DTypeError, ParameterError, PyptoError
from ..._core.native import go
from ..._tensor import TopKResult
from .._exclusions import read_exclusions
from .._job import as_array
from .._stored import check_format, from_bytes, to_bytes
from .call import Items, Metric, find, numbers, read_bias, read_vectors

_PICKLE_FORMAT = 1


class _Store(NamedTuple):
    """The items, and the room of which they are the front.

    A search reads one store, and `add` writes only beyond its items before it puts up another.
    """

    items: Items
    room: Array
    bias_room: Array | None


class _Turn:
    """The right to add, in one process."""

    def __init__(self) -> None:
        self.lock, self.is_taken = threading.RLock(), False


class Index:
    """Items that are prepared once, for exact searches with a few queries at a time.

    Its results have the same bits as those of `search`, which describes `metric` and `bias`. It
    holds about a byte for each element beyond the items. It can be pickled, and shared among
    threads and with forked children.

    copy: False keeps the caller's array, which must then not change, and rules out `add`.
    """

    @opaque
    def __init__(
        self, items: Any, metric: Metric = "dot", *, bias: Any = None, copy: bool = True
    ) -> None:
        name, self._is_copy = arguments.text("metric", metric), arguments.boolean("copy", copy)
        if arrays.is_torch(items) and not copy:
            items = arrays.from_torch(items)
        vectors, own_bias = _read(items, bias, name)
        room = np.array(vectors, order="C") if copy else vectors
        prepared = np.empty(go.PreparedBytes(name, *room.shape), np.uint8)
        go.Prepare(room, own_bias, prepared, name, 0, 0)
        self._store = _Store(Items(room, name, own_bias, prepared), room, own_bias)
        self._turns: dict[int, _Turn] = {}  # By process: a fork may catch the parent's taken.

    def __len__(self) -> int:
        return len(self._store.items.vectors)

    def __repr__(self) -> str:
        vectors, metric, _, _ = self._store.items
        return f"<Index of {len(vectors)} x {vectors.shape[1]} {vectors.dtype}, metric={metric!r}>"

    @opaque
    def search(
        self, queries: Any, k: int, *, allowed: Any = None, exclude: Any = None
    ) -> TopKResult[Any]:
        """Return the best k items for each of the (..., d) queries, as `search` does."""
        excluded = None if exclude is None else read_exclusions(exclude)
        k, items = arguments.integer("k", k), self._store.items
        queries = read_vectors("queries", queries, items.metric)
        return TopKResult(*find(queries, items, k, allowed, excluded))

    @opaque
    def add(self, items: Any, bias: Any = None) -> None:
        """Give more items the next ids. A refused or interrupted call changes nothing.

        The index's dtype must hold theirs exactly. An item that comes without a bias has 0.
        """
        if not self._is_copy:
            raise ParameterError(
                "an Index made with copy=False cannot grow; make it with copy=True, or make a new "
                "one of all the items"
            )
        vectors, own_bias = _read(items, bias, self._store.items.metric)
        _check_fit(vectors, self._store.items)
        turn = self._turns.setdefault(os.getpid(), _Turn())
        with turn.lock:
            if turn.is_taken:
                raise PyptoError("a signal handler has interrupted add; add once that has returned")
            try:
                turn.is_taken = True
                self._store = _extended(self._store, vectors, own_bias)
            finally:
                turn.is_taken = False

    def __getstate__(self) -> dict[str, Any]:
        """Return the stored format that docs/search.md describes. Later releases must read it."""
        vectors, metric, bias, _ = self._store.items
        return {
            "format": _PICKLE_FORMAT,
            "metric": metric,
            "dtype": vectors.dtype.name,
            "shape": vectors.shape,
            "items": to_bytes(vectors),
            "bias": None if bias is None else to_bytes(bias),
        }

    def __setstate__(self, stored: dict[str, Any]) -> None:
        check_format("Index", stored["format"], _PICKLE_FORMAT)
        items = from_bytes(stored["items"], stored["dtype"], stored["shape"])
        bias = None if stored["bias"] is None else from_bytes(stored["bias"], "float64", -1)
        Index.__init__(self, items, stored["metric"], bias=bias, copy=False)
        self._is_copy = True


def _read(items: object, bias: object, metric: str) -> tuple[Array, Array | None]:
    """Return the items and their bias, with all but their contents checked."""
    vectors = arrays.readable(as_array("items", numbers("items", items, metric)))[0]
    own_bias = read_bias(bias)
    go.Search(vectors, vectors, own_bias, None, None, None, None, metric, 0, -1, None, None)
    return vectors, own_bias


def _check_fit(vectors: Array, held: Items) -> None:
    dtype, length = held.vectors.dtype, held.vectors.shape[1]
    if vectors.shape[1] != length:
        raise ParameterError(
            f"the items have the shape {list(vectors.shape)}; give rows of {length} elements, "
            "as the index has"
        )
    is_exact = (dtype.itemsize > vectors.itemsize) and np.can_cast(vectors.dtype, dtype)
    if vectors.dtype != dtype and not is_exact:
        raise DTypeError(
            f"the items are {vectors.dtype}, which the index's {dtype} cannot hold exactly; "
            f"convert them to {dtype}"
        )


def _extended(store: _Store, vectors: Array, bias: Array | None) -> _Store:
    (held, metric, _, prepared), room, bias_room = store
    first = done = len(held)
    end, gains_bias = first + len(vectors), bias is not None and bias_room is None
    if end > len(room) or gains_bias:
        # All is prepared again, so the centre follows the items however few there were at first.
        shape, done = (max(end, first + first // 2), held.shape[1]), 0
        room = np.empty(shape, held.dtype)
        room[:first] = held
        prepared = np.empty(go.PreparedBytes(metric, *shape), np.uint8)
        if bias_room is not None or gains_bias:
            bias_room = np.zeros(len(room))
            bias_room[:first] = 0 if gains_bias else store.items.bias
    room[first:end] = vectors
    if bias_room is not None:
        bias_room[first:end] = 0 if bias is None else bias
    items = Items(room[:end], metric, None if bias_room is None else bias_room[:end], prepared)
    go.Prepare(items.vectors, items.bias, prepared, metric, first, done)
    return _Store(items, room, bias_room)
