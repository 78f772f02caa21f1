"""Other libraries' containers as arrays.

One rule serves them all, and none is imported: a container is what NumPy makes of it, unless that
loses something. A missing value becomes NaN. A mask that is dropped and an integer that is rounded
are refused.
"""

from __future__ import annotations

import re
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from . import arguments, arrays, lazy, torch_private
from .arrays import Array
from .errors import DTypeError, ParameterError

if TYPE_CHECKING:
    from . import torch_memory as torch_memory
else:
    torch_memory = lazy.module("pypto._core.torch_memory")

# Between these magnitudes, a float64 may be a rounded integer.
_EXACT_BELOW, _WIDEST_INTEGER = 2.0**53, 2.0**64
_MOST_AXES = 64
_WIDE_TYPES = re.compile("int64|decimal", re.IGNORECASE)
_SEQUENCES = (list, tuple, deque, range)
_TABLE_LIBRARIES = ("pandas", "polars", "pyarrow", "xarray")


def to_array(name: str, value: object) -> Array:
    """Return a plain array that nobody else holds, of any layout and dtype.

    It shares memory where it can. A torch tensor's is only borrowed: see `torch_memory.borrow`.
    """
    if isinstance(value, np.ndarray):
        arrays.refuse_masked(value)
        return np.asarray(value).view()
    if arrays.is_torch(value):
        return torch_memory.borrow(value)
    if _is_sparse(value):
        raise DTypeError(f"{name} is a sparse {type(value).__name__}; {remedy(name, value)}")
    _refuse_traced(name, value)
    array, sources = _converted(name, value, _decoded(value)), [value]
    if array.dtype == object:
        objects = array.tolist()
        sources.append(_filled(value, objects) if has_missing_values(value) else objects)
        array = _unboxed(name, value, sources[-1])
    if array.dtype == np.float64 and any(_is_rounded(source, array) for source in sources):
        raise DTypeError(
            f"{name} holds integers beside missing values or numbers of another type, so NumPy "
            "makes float64 of all, which rounds those past 2**53; fill or drop the missing "
            "values, and cast the rest to one type"
        )
    return array.view()


def to_readable(value: object) -> Array:
    """Return an operand that Go cannot read as it is, converted. The extension calls this."""
    return arrays.readable(to_array("an operand", value))[0]


def has_missing_values(value: object) -> bool:
    """Report whether a value, or a row in a list, is of a library whose NaN is a missing value."""
    kinds = set(map(type, value)) if isinstance(value, (list, tuple)) else [type(value)]
    modules = (base.__module__ for kind in kinds for base in kind.__mro__)
    return any(module.partition(".")[0] in _TABLE_LIBRARIES for module in modules)


def remedy(name: str, value: object) -> str:
    """Return how to make an array of a value, for a message."""
    if _is_sparse(value):
        return (
            f"pass {name}.toarray(), or for the stored entries of each row of a CSR matrix, "
            f"call pypto.host.segment_topk({name}.data, {name}.indptr, k)"
        )
    return f"fill or drop any missing values, and pass np.asarray({name}, dtype)"


def _is_sparse(value: object) -> bool:
    return hasattr(type(value), "toarray")


def _refuse_traced(name: str, value: object) -> None:
    """Refuse what NumPy would read behind a tracer's back, making a constant of it."""
    if hasattr(type(value), "__torch_function__"):
        raise ParameterError(
            f"{name} is a tracer's {type(value).__name__}, and this call needs its memory; "
            "make the call in a function that is marked with torch.fx.wrap"
        )
    if torch_private.is_following():
        for part in _parts(value, _MOST_AXES):
            if arrays.is_torch(part) and (cause := torch_private.why_unreadable(part)):
                raise ParameterError(
                    f"{name} holds a tensor that {cause}; make one tensor of all with torch.stack"
                )


def _converted(name: str, given: object, value: object) -> Array:
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ParameterError(
            f"{name} is {arguments.described(given)}, which is no array ({error}); "
            "pad the rows to one length, or use pypto.host.segment_topk"
        ) from None
    for part in _parts(value, array.ndim - 1):
        arrays.refuse_masked(part)
        arrays.refuse_masked(getattr(part, "_meta", None))  # What a lazy array would become.
        if _decoded(part) is not part:
            raise DTypeError(
                f"{name} holds an Arrow dictionary column with missing values, which NumPy would "
                "read as numbers; fill or drop them"
            )
    return array


def _unboxed(name: str, value: object, objects: object) -> Array:
    """Return the numbers among the objects that nullable columns and lists of rows give."""
    array = _converted(name, value, objects)
    if array.dtype != object:
        return array
    if not array.ndim:
        raise DTypeError(
            f"{name} is {arguments.described(value)}, which NumPy reads as one object; "
            "pass its numbers in an array or a list"
        )
    stranger = next((v for v in array.flat if np.asarray(v).dtype == object), array.flat[0])
    raise DTypeError(
        f"{name} holds {arguments.described(stranger)}, "
        f"so NumPy reads it with the dtype object; {remedy(name, value)}"
    )


def _parts(value: object, depth: int) -> Iterator[object]:
    """Yield what nested lists hold, down to a depth, apart from further lists."""
    level: Iterable[object] = [value]
    for _ in range(depth + 1):
        lists = []
        for part in level:
            if isinstance(part, _SEQUENCES):
                lists.append(part)
            else:
                yield part
        level = chain.from_iterable(lists)


def _decoded(value: Any) -> Any:
    """Return Arrow's chunked dictionary columns as plain ones, or NumPy reads nulls as numbers."""
    kind = type(value)
    if hasattr(kind, "itercolumns"):
        for place, column in enumerate(value.columns):
            if (plain := _decoded(column)) is not column:
                value = value.set_column(place, value.field(place).name, plain)
    elif hasattr(kind, "num_chunks") and hasattr(value.type, "index_type") and value.null_count:
        return value.cast(value.type.value_type)
    return value


def _filled(container: object, objects: Any) -> Any:
    """Return nested lists with NaN for each missing value, and a row of NaN for a missing row."""
    if not (
        isinstance(objects, list) or (isinstance(objects, np.ndarray) and objects.dtype == "O")
    ):
        return objects
    absent = (type(None), type(getattr(sys.modules.get("pandas"), "NA", None)))
    parts = [None if isinstance(part, absent) else _filled(None, part) for part in objects]
    width = getattr(getattr(container, "type", None), "list_size", ())
    shape = next((np.shape(part) for part in parts if part is not None), width)
    missing = np.full(shape, np.nan, np.float32)
    return [missing if part is None else part for part in parts]


def _is_rounded(value: object, array: Array) -> bool:
    """Report whether a container's integers may have lost digits in this float64 array."""
    if not isinstance(value, _SEQUENCES) and not _has_wide_integers(value):
        return False  # Which spares a column of floats the pass below.
    magnitudes = np.abs(array)
    if not ((magnitudes >= _EXACT_BELOW) & (magnitudes <= _WIDEST_INTEGER)).any():
        return False
    return any(map(_has_wide_integers, _parts(value, array.ndim)))


def _has_wide_integers(value: Any) -> bool:
    if isinstance(value, Integral):
        return float(value) != int(value)
    # The names under which pandas, polars, Arrow and xarray give the types of their columns.
    table = getattr(type(value), "schema", None) and value.schema
    for holder, attribute in (
        (value, "dtypes"),
        (table, "types"),
        (value, "dtype"),
        (value, "type"),
    ):
        if hasattr(type(holder), attribute):
            types = getattr(holder, attribute)
            listed = types if hasattr(types, "__iter__") else [types]
            return any(_WIDE_TYPES.search(repr(entry)) for entry in listed)
    return False
