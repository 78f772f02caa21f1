"""The exceptions, and their translation from the engine's errors."""

import inspect
import warnings


class PyptoError(RuntimeError):
    """A refused or failed call. `code` is PyPTO's error code."""

    code: int = 0xC0000


class DTypeError(PyptoError, TypeError):
    """The data type is not supported."""

    code = 0xC0001


class ParameterError(PyptoError, ValueError):
    """An argument has a value that is not allowed."""


class ArchError(ParameterError):
    """The NPU target is unknown, or lacks the call."""


class TileShapeError(ParameterError):
    """The tile shape breaks a rule."""


class TileCapacityWarning(UserWarning):
    """The call is allowed, but its tile exceeds the device's buffers."""


# Pickles and tracebacks name the public place.
for _class in (PyptoError, DTypeError, ParameterError, ArchError, TileShapeError):
    _class.__module__ = "pypto"
TileCapacityWarning.__module__ = "pypto"

_RANK_CODE = 0xC0002

# The kinds of internal/fault.
_CLASSES: dict[str, type[Exception]] = {
    "parameter": ParameterError,
    "rank": ParameterError,
    "dtype": DTypeError,
    "arch": ArchError,
    "tile": TileShapeError,
    "capacity": TileCapacityWarning,
    "memory": MemoryError,
    "internal": PyptoError,
}


def report(failure: str) -> None:
    """Raise, or warn of, the "kind: message" of a call into Go. The extension calls this."""
    kind, _, message = failure.partition(": ")
    error = _CLASSES[kind](message)
    if isinstance(error, Warning):
        return warn(error)
    if kind == "rank":
        vars(error)["code"] = _RANK_CODE
    try:
        raise error
    finally:
        del error  # Or its traceback would hold it, and the call's arrays, until a collection.


def warn(warning: Warning) -> None:
    """Give a warning at the line that called into pypto."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("pypto."):
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)
