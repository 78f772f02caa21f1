"""The extension's file, and the copies of it that forked children load."""

import contextlib
import os
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from importlib.util import find_spec, module_from_spec
from types import ModuleType

from . import system

_NAME = "pypto._engine"


class Library:
    """A file as it was at import. Holding it open keeps an upgrade from mixing two releases."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._descriptor = system.hold_open(path)
        self._status = os.stat(path if self._descriptor is None else self._descriptor)

    def load(self, generation: int) -> ModuleType:
        """Load it, in a process so many of whose ancestors have."""
        if generation == 0 and self._is_at(self._path):
            return _open_original(self._path)
        return _open_copy(self._image(), generation)

    def _is_at(self, place: str | int) -> bool:
        try:
            found = os.stat(place)
        except OSError:
            return False
        # Unless the file is open, its number may have passed to the one that replaced it.
        unchanged = isinstance(place, int) or found.st_mtime_ns == self._status.st_mtime_ns
        return unchanged and os.path.samestat(found, self._status)

    def _image(self) -> bytes:
        # A daemon closes all that it inherits.
        if self._descriptor is not None and self._is_at(self._descriptor):
            return os.pread(self._descriptor, self._status.st_size, 0)
        if self._is_at(self._path):
            with open(self._path, "rb") as file:
                return file.read()
        raise ImportError(
            f"{self._path} has been replaced or deleted since pypto was imported, and this "
            "process does not have the old file open: restart Python.",
            name=_NAME,
        )


class _Missing:
    """Lets the package be imported, for its types and docstrings, before it is built."""

    def load(self, generation: int) -> ModuleType:
        raise ImportError(
            f"{_NAME} has not been built: run `pip install .` or `make build` in the checkout, "
            "and restart Python.",
            name=_NAME,
        )


def find() -> Library | _Missing:
    """Return the extension that belongs to this package."""
    spec = find_spec(_NAME)
    return Library(spec.origin) if spec and spec.origin else _Missing()


def open_extension(path: str) -> ModuleType:
    """Load a file without `import`, whose locks and sys.modules a child would inherit."""
    loader = ExtensionFileLoader(_NAME, path)
    module = module_from_spec(ModuleSpec(_NAME, loader, origin=path))
    loader.exec_module(module)
    return module


def _open_original(path: str) -> ModuleType:
    try:
        return open_extension(path)
    except ImportError as error:
        if "static TLS" not in str(error):
            raise
        raise ImportError(
            f"Other libraries have used up the C library's thread-local storage ({error}): call "
            "pypto before loading them, or start Python with "
            "GLIBC_TUNABLES=glibc.rtld.optional_static_tls=65536, or more than it has now.",
            name=_NAME,
        ) from error


def _open_copy(image: bytes, generation: int) -> ModuleType:
    if generation > 0 and not system.allows_second_runtime():
        raise ImportError(
            "On this system a forked child cannot use the engine if its parent has: use the "
            "'spawn' or 'forkserver' start method.",
            name=_NAME,
        )
    # Memory files need Linux, /proc, and a policy that lets them be executed.
    with contextlib.suppress(OSError, ImportError):
        return _open_from_memory(image, generation)
    try:
        return _open_from_temporary_file(image, generation)
    except (OSError, ImportError) as error:
        reason = (
            f"{generation} nested forks have used up the C library's thread-local storage"
            if "static TLS" in str(error)
            else "set TMPDIR to a writable folder that allows execution"
        )
        raise ImportError(
            f"This process cannot load its own copy of the engine ({error}): {reason}. "
            "The 'spawn' and 'forkserver' start methods need no copy.",
            name=_NAME,
        ) from error


def _open_from_memory(image: bytes, generation: int) -> ModuleType:
    with open(system.memory_file("pypto-engine"), "wb") as copy:
        copy.write(image)
        copy.flush()
        # dlopen knows a library by its path, and an ancestor may have used this descriptor.
        return open_extension(f"/proc/self/fd/{'./' * generation}{copy.fileno()}")


def _open_from_temporary_file(image: bytes, generation: int) -> ModuleType:
    import tempfile  # Slow to import, and rarely needed.

    with tempfile.NamedTemporaryFile(prefix=f"pypto-{generation}-", suffix=".so") as copy:
        copy.write(image)
        copy.flush()
        return open_extension(copy.name)
