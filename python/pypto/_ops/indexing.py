"""`t[key]` and `t[key] = data`: PyPTO's meaning in a kernel, and NumPy's outside one."""

from __future__ import annotations

from collections.abc import Sequence
from sys import modules
from typing import Any, cast

import numpy as np

from .._core import settings
from .._core.arrays import Array
from .._core.dynamo import DYNAMO, is_watched, opaque, untraced
from .._core.scalars import symbolic
from .._tensor import Tensor, method, plain, shape_of, slicing, valid_part
from .._tensor.results import undefined
from .._tensor.slicing import EVERYTHING, Key
from .._tensor.views import fill, sliced
from .companions import gather
from .writes import paste, source_for

_ONLY_INT = frozenset({int})


@method
@opaque
def __getitem__(self: Tensor, key: Key) -> Any:
    """Return one element, or a slice that shares memory.

    In a kernel a slice may overhang, and an integer element is a SymbolicScalar, and `t[:]` is `t`.
    `t[dim:index]`, with a Tensor for `index`, is `gather(t, dim, index)`.
    """
    if type(key) is slice and isinstance(key.stop, Tensor) and key.step is None:
        return gather(self, key.start, key.stop)
    parts = slicing.checked(key)
    in_kernel = settings.current().in_kernel
    if not (in_kernel or self._frame):  # All of it is valid, so NumPy's answer is ours.
        part = self._data[parts]
        return plain(part, self._dtype, self.name) if type(part) is np.ndarray else part
    entries = slicing.entries(parts, self.dim)
    is_element = _ONLY_INT.issuperset(map(type, entries))
    if in_kernel:
        if is_element:
            return _kernel_element(self, _positions(self, entries))
        if _is_whole(parts):
            return self
        return sliced(self, entries, slicing.overhanging)
    if is_element and ... not in parts:
        return _element(self, _positions(self, entries))
    return sliced(self, entries, slicing.clamped)


def _is_whole(parts: tuple[Any, ...]) -> bool:
    return all(part is ... or part == EVERYTHING for part in parts)


def _positions(tensor: Tensor, entries: slicing.Entries) -> tuple[int, ...]:
    return tuple(map(slicing.position, cast("Sequence[int]", entries), shape_of(tensor)))


def _holds(array: Array, positions: tuple[int, ...]) -> bool:
    return all(map(int.__lt__, positions, array.shape))


def _element(tensor: Tensor, positions: tuple[int, ...]) -> Any:
    data = tensor._data
    return data[positions] if _holds(data, positions) else data.dtype.type(0)


def _kernel_element(tensor: Tensor, positions: tuple[int, ...]) -> Any:
    data = valid_part(tensor)
    element = data[positions] if _holds(data, positions) else undefined((), tensor._dtype)[()]
    return symbolic(element) if isinstance(element, np.integer) else element


@method
def __setitem__(self: Tensor, key: Key, data: Any) -> None:
    """Fill a slice. In a kernel a Tensor is assembled at the slice's starts, or moved by `[:]`."""
    if DYNAMO in modules and is_watched():  # As `opaque` does, without its frame.
        return untraced(__setitem__)(self, key, data)
    assembles = isinstance(data, Tensor) and settings.current().in_kernel
    if assembles and data._dtype is self._dtype:
        values = valid_part(data)
        if (window := slicing.window_at(key, values.shape)) and len(window) == self._data.ndim:
            paste(values, window, self)
            return
    parts = slicing.checked(key)
    if not assembles:
        fill(self, parts, data)
    elif not _is_whole(parts):
        _assemble_at(self, parts, data)
    else:
        if self.dim:  # A holder takes a tensor of any rank.
            slicing.entries(parts, self.dim)
        self.move(data)


def _assemble_at(dst: Tensor, parts: tuple[Any, ...], src: Tensor) -> None:
    shape = shape_of(dst)
    starts: list[int] = []
    new_axes = []
    for axis, entry in enumerate(slicing.entries(parts, len(shape))):
        if entry is None:
            raise TypeError(
                "a kernel assigns a Tensor at ints and slices, not at None; leave it out"
            )
        if type(entry) is int:
            new_axes.append(axis)
        starts.append(slicing.start(entry, shape[axis]))
    values = source_for(dst, src, len(shape) - len(new_axes))
    values = np.expand_dims(values, new_axes) if new_axes else values
    paste(values, slicing.window(starts, values.shape), dst)
