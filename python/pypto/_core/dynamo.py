"""Keeps `torch.compile` out of the calls that are no torch operators.

Dynamo follows a compiled function into every call, and replaces NumPy with an imitation that has
other dtypes and no memory for Go to read. So these calls break the graph, and run as they are.
"""

from collections.abc import Callable
from functools import wraps
from sys import modules
from typing import ParamSpec, TypeVar

from .torch_private import DYNAMO as DYNAMO
from .torch_private import private

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def is_tracing() -> bool:
    """Report whether Dynamo is reading the caller, without importing torch."""
    return DYNAMO in modules and modules["torch"].compiler.is_dynamo_compiling()


def is_watched() -> bool:
    """Report whether the caller runs within a compiled function.

    Dynamo runs a frame that holds no tensor as it is, but still traces the calls that it makes.
    """
    if DYNAMO not in modules:
        return False
    if modules["torch"].compiler.is_dynamo_compiling():
        return True
    # In torch 2.6, the getter of this hook drops a reference to it, which ends in a crash.
    swap_hook = private.swap_frame_hook
    if (hook := swap_hook(None)) is not None:
        swap_hook(hook)
    return bool(hook)


def untraced(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Return a function hidden from Dynamo, for a caller that `is_watched`."""
    hidden: Callable[_Arguments, _Result] = modules["torch"].compiler.disable(function)
    return hidden


def opaque(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Decorate a public function, so that Dynamo never looks into it."""

    @wraps(function)
    def door(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        if DYNAMO in modules and is_watched():
            return untraced(function)(*args, **kwargs)
        return function(*args, **kwargs)

    return door
