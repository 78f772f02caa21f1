"""Loads the Go extension on first use, and a fresh copy of it after a fork.

A forked child inherits the Go runtime's memory but none of its threads, so a call into it may
wait for ever. The child never makes one. It loads a copy of the library, which the dynamic
loader takes for another library, and so starts a runtime of its own. Go keeps only the thread
count between calls, and a child starts on one thread.
"""

import contextlib
import mmap
import os
import resource
import sys
import threading
from collections.abc import Callable, Iterator
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import Any

_NAME = "pypto._engine"
# What a Go runtime reserves as it starts, nearly all of it never touched, and our reserve for it.
_ADDRESS_SPACE = 1536 << 20

# Reentrant, because a signal handler may call topk while its thread is loading.
_lock = threading.RLock()
_engine: ModuleType | None = None
# Whether this process has begun to load a runtime, and how many of its ancestors had.
_started = False
_generation = 0


def inherited_runtime() -> bool:
    """Report whether this process descends, by fork, from one that had loaded the extension."""
    return _generation > 0


class _Functions:
    """The exported Go functions, as attributes. Do not keep one across a fork."""

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):  # Probes by inspect, doctest or a notebook must not start Go.
            raise AttributeError(name)
        function: Callable[..., Any] = getattr(_load(), name)
        setattr(self, name, function)
        return function


go = _Functions()


def _load() -> ModuleType:
    global _engine, _started
    with _lock:
        if _engine is None:
            path = _library_path()
            _require_address_space()
            _started = True
            with _same_file_limit():
                engine = _open_copy(path) if inherited_runtime() else _open(path)
                _configure(engine)  # As the first call, it waits until Go has started.
            _engine = engine
        return _engine


def _require_address_space() -> None:
    """Raise MemoryError where Go, on starting, would end the process."""
    try:
        mmap.mmap(-1, _ADDRESS_SPACE, flags=mmap.MAP_PRIVATE, prot=0).close()
    except OSError as error:
        raise MemoryError(
            f"the engine needs {_ADDRESS_SPACE >> 20} MiB of address space to start, though "
            f"little memory ({error}); raise the limit of `ulimit -v` or RLIMIT_AS by that much"
        ) from None


@contextlib.contextmanager
def _same_file_limit() -> Iterator[None]:
    """Put back the limit on open files, which Go raises as it starts and children would inherit."""
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    try:
        yield
    finally:
        if resource.getrlimit(resource.RLIMIT_NOFILE) != limits:
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def _configure(engine: ModuleType) -> None:
    """Hand over the environment, which Go sees only as it was when the process started."""
    isa, threads = (
        os.environ.get(name, "").encode(errors="backslashreplace").decode()
        for name in ("PYPTO_ISA", "PYPTO_NUM_THREADS")
    )
    # Forked workers usually come one to a core.
    engine.Configure(object.__basicsize__, isa, "1" if inherited_runtime() else threads)


def _library_path() -> str:
    spec = find_spec(_NAME)
    if spec is None or spec.origin is None:
        raise ImportError(
            f"{_NAME} has not been built: run `pip install .` or `make build` in the checkout.",
            name=_NAME,
        )
    return spec.origin


def _open(path: str) -> ModuleType:
    """Load the library without `import`, whose locks and sys.modules a child would inherit."""
    loader = ExtensionFileLoader(_NAME, path)
    module = module_from_spec(ModuleSpec(_NAME, loader, origin=path))
    loader.exec_module(module)
    return module


def _open_copy(path: str) -> ModuleType:
    with open(path, "rb") as library:
        image = library.read()
    # Memory files need Linux, /proc, and a policy that lets them be executed.
    with contextlib.suppress(OSError, ImportError):
        if sys.platform == "linux" and hasattr(os, "memfd_create"):
            return _open_from_memory(image)
    try:
        return _open_from_temporary_file(image)
    except (OSError, ImportError) as error:
        reason = (
            f"{_generation} nested forks have used up the C library's thread-local storage"
            if "static TLS" in str(error)
            else "set TMPDIR to a writable folder that allows execution"
        )
        raise ImportError(
            f"This forked process cannot load its own copy of the engine ({error}): {reason}. "
            "The 'spawn' and 'forkserver' start methods need no copy.",
            name=_NAME,
        ) from error


def _open_from_memory(image: bytes) -> ModuleType:
    with open(os.memfd_create("pypto-engine"), "wb") as copy:
        copy.write(image)
        copy.flush()
        # dlopen knows a library by its path, and an ancestor may have used this descriptor.
        return _open(f"/proc/self/fd/{'./' * _generation}{copy.fileno()}")


def _open_from_temporary_file(image: bytes) -> ModuleType:
    import tempfile  # Slow to import, and rarely needed.

    with tempfile.NamedTemporaryFile(prefix=f"pypto-{_generation}-", suffix=".so") as copy:
        copy.write(image)
        copy.flush()
        return _open(copy.name)


def _forget_runtime() -> None:
    global _lock, _engine, _started, _generation
    _lock = threading.RLock()  # A thread that did not survive the fork may hold the old one.
    _generation += _started
    _engine, _started = None, False
    vars(go).clear()


os.register_at_fork(after_in_child=_forget_runtime)
