"""NumPy arrays as the flat buffers that the models read and write."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from .._core import arguments, arrays, containers, settings
from .._core.arrays import Array
from .._core.errors import DTypeError, ParameterError

_T = TypeVar("_T")

PROPOSAL_WIDTH = 8


def instance(name: str, value: object, kind: type[_T]) -> _T:
    """Return a value of the given class."""
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be a {kind.__name__}, not {arguments.described(value)}")
    return value


def _array(name: str, value: object) -> Array:
    if not isinstance(value, np.ndarray):
        raise TypeError(
            f"{name} must be a NumPy array, not {arguments.described(value)}; "
            f"{containers.remedy(name, value)}"
        )
    return value


def source(name: str, value: object) -> Array:
    """Return an input, copied if its memory is not in the device's layout."""
    array, _ = arrays.readable(_array(name, value))
    return array if array.flags.c_contiguous else array.copy()


def _destination(value: object, src: Array) -> Array:
    given = _array("dst", value)
    view = given.view()  # Another thread cannot reshape this one between the check and the use.
    flags = view.flags
    if not (flags.writeable and flags.c_contiguous and flags.aligned and view.dtype.isnative):
        raise ParameterError(
            "dst must be writable, C-contiguous, aligned and native-endian; "
            "pass an array from np.zeros, or leave dst out"
        )
    # Go checks this too, but may be given a copy of src.
    if np.may_share_memory(view, src):
        raise ParameterError("dst overlaps src; give it memory of its own")
    return arrays.readable(view)[0]


def run(function: Callable[..., int], dtype: DTypeLike, *arguments: object) -> Array:
    """Run an instruction into a new flat array, and return the part that it wrote."""
    target = settings.current().target
    dst = np.zeros(function(target, None, *arguments), dtype)
    return dst[: function(target, dst, *arguments)]


def run_into(function: Callable[..., int], dst: Array, src: Array, *arguments: object) -> Array:
    """Run an instruction, which reads the caller's `src`, into the caller's `dst`."""
    function(settings.current().target, _destination(dst, src), *arguments)
    return dst


def record_dtype(score: np.dtype[Any]) -> np.dtype[Any]:
    """Return the device's record for a type of score."""
    return np.dtype(
        {
            "names": ["score", "index"],
            "formats": [score, np.uint32],
            "offsets": [0, 4],
            "itemsize": 8,
        }
    )


def records(name: str, value: object) -> Array:
    """Return records as elements of their scores' type."""
    given = _array(name, value)
    kinds = {field: given.dtype[field].str[1:] for field in given.dtype.names or ()}
    if kinds.get("score") not in ("f2", "f4") or kinds.get("index") != "u4":
        raise DTypeError(
            f"{name} has the dtype {given.dtype}; pass records as sort32 returns them, "
            "with a float16 or float32 field 'score' and a uint32 field 'index'"
        )
    # Field by field, because np.concatenate closes the gap after a float16 score.
    scores = source(name, given["score"])
    laid_out = np.zeros(scores.shape, record_dtype(scores.dtype))
    laid_out["score"], laid_out["index"] = scores, given["index"]
    return laid_out.reshape(-1).view(scores.dtype)
