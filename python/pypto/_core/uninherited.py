"""Context variables that a new thread does not inherit.

Free-threaded CPython starts a thread in a copy of its starter's context. A pool's thread would then
live for ever in whichever scope was open when the pool grew. A context that is handed over on
purpose, as by `asyncio.to_thread`, counts on every build.
"""

import sys
import threading
from contextvars import Context, ContextVar, Token
from typing import Any, Generic, Protocol, TypeVar

_Value = TypeVar("_Value")
_probe: ContextVar[object] = ContextVar("pypto.probe")


class Variable(Protocol[_Value]):
    """What we use of a ContextVar."""

    def get(self, /) -> _Value | None: ...
    def set(self, value: _Value | None, /) -> Token[Any]: ...
    def reset(self, token: Token[Any], /) -> None: ...


def private_variable(name: str) -> Variable[Any]:
    """Return a variable that is None until it is set, and in each new thread."""
    if getattr(sys.flags, "thread_inherit_context", False):
        return _Uninherited(name)
    return ContextVar(name, default=None)


class _Uninherited(Generic[_Value]):
    def __init__(self, name: str) -> None:
        self._entry: ContextVar[tuple[threading.Thread, _Value | None]] = ContextVar(name)
        self.reset = self._entry.reset

    def set(self, value: _Value | None) -> Token[Any]:
        return self._entry.set((threading.current_thread(), value))

    def get(self) -> _Value | None:
        if (entry := self._entry.get(None)) is None:
            return None
        (setter, value), thread = entry, threading.current_thread()
        if setter is thread:
            return value
        first: Context = getattr(thread, "_context", None) or Context()
        return None if first.get(self._entry) is entry and _is_running_in(first) else value


def _is_running_in(first: Context) -> bool:
    """Report whether this thread is in its first context, or in a task, which copies that."""
    if (asyncio := sys.modules.get("asyncio.events")) and asyncio._get_running_loop():
        return True
    _probe.set(mark := object())
    return first.get(_probe) is mark
