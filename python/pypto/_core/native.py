"""Loads the Go extension on first use, and a fresh copy of it after a fork.

A forked child inherits the Go runtime's memory but none of its threads, so a call into it may
wait for ever. The child never makes one. It loads a copy of the library, which the dynamic
loader takes for another library, and so starts a runtime of its own. Go keeps only the thread
count between calls, and a child starts on one thread.
"""

import os
import threading
from types import ModuleType
from typing import Any

from . import go_variables, library, system
from .lazy import Lazy

_library = library.find()
# Reentrant, because a signal handler may call topk while its thread is loading.
_lock = threading.RLock()
# Whether this process has begun to load a runtime, and how many of its ancestors had.
_started = False
_generation = 0


def inherited_runtime() -> bool:
    """Report whether this process descends, by fork, from one that had loaded the extension."""
    return _generation > 0


# The exported Go functions, as attributes. Do not keep one across a fork.
go = Lazy(lambda name: getattr(_load(), name))
# `go` until the extension is loaded, and then that module, in which Python finds a name sooner.
engine: Any = go


def _load() -> Any:
    global engine, _started
    with _lock:
        if engine is go:
            go_variables.require_harmless()
            with system.room_to_start():
                _started = True
                loaded = _library.load(_generation)
                _configure(loaded)  # As the first call, it waits until Go has started.
            engine = loaded
        return engine


def _configure(loaded: ModuleType) -> None:
    """Hand over the environment, which Go sees only as it was when the process started."""
    isa, threads = (
        os.environ.get(name, "").encode(errors="backslashreplace").decode()
        for name in ("PYPTO_ISA", "PYPTO_NUM_THREADS")
    )
    # Forked workers usually come one to a core.
    loaded.Configure(isa, "1" if inherited_runtime() else threads)


def _forget_runtime() -> None:
    global _lock, engine, _started, _generation
    _lock = threading.RLock()  # A thread that did not survive the fork may hold the old one.
    _generation += _started
    engine, _started = go, False
    vars(go).clear()


system.after_fork(_forget_runtime)
