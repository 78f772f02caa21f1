"""What the build does differently for each system. The target is the one in Python's platform tag.

A cross-build sets `_PYTHON_HOST_PLATFORM` and `CC`. For Windows it also names the folder of a
Windows Python, with NumPy in it, in `PYPTO_TARGET_PYTHON`.
"""

import os
import platform
import sys
import sysconfig
from pathlib import Path
from typing import IO

# python.org's macOS builds hold code for both CPUs. The one that runs is the one to match.
TAG = sysconfig.get_platform().replace("universal2", platform.machine())
SYSTEM = {"macosx": "darwin", "win": "windows"}.get(TAG.split("-")[0], TAG.split("-")[0])
_MACHINE = TAG.split("-")[-1]
ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64", "i686": "386"}.get(_MACHINE, _MACHINE)
# Free-threaded CPython has no stable ABI, so its extension serves one version.
FREE_THREADED = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))

_FOREIGN_PYTHON = os.environ.get("PYPTO_TARGET_PYTHON")

COMPILER_ADVICE = {
    "windows": "install MinGW-w64's gcc and put it on PATH (Go cannot use Visual C++)",
    "darwin": "run `xcode-select --install`",
}.get(SYSTEM, "install gcc or clang (on Debian or Ubuntu, `apt install build-essential`)")

# Files of Go's runtime, and the files in _overlay that take their place.
OVERLAY = {"netpoll_epoll.go": "netpoll_linux.go"} if SYSTEM == "linux" else {}


def extension_name() -> str:
    """Return the name under which the target's Python looks for the extension."""
    if FREE_THREADED:
        return f"_engine{sysconfig.get_config_var('EXT_SUFFIX')}"
    return "_engine.pyd" if SYSTEM == "windows" else "_engine.abi3.so"


def python_headers() -> Path:
    """Return the folder that holds the target's Python.h."""
    if _FOREIGN_PYTHON:
        return Path(_FOREIGN_PYTHON, "include")
    return Path(sysconfig.get_path("include"))


def numpy_headers() -> Path:
    """Return the folder of the target's NumPy headers, which know the size of its `long`."""
    if _FOREIGN_PYTHON:
        return Path(_FOREIGN_PYTHON, "Lib/site-packages/numpy/_core/include")
    import numpy

    return Path(numpy.get_include())


def linker_flags() -> list[str]:
    """Return the flags that bind the extension to Python, and keep it apart from other Go code."""
    if SYSTEM == "windows":
        version = f"{sysconfig.get_config_var('py_version_nodot')}t" if FREE_THREADED else "3"
        return [f"-L{Path(_FOREIGN_PYTHON or sys.base_prefix, 'libs')}", f"-lpython{version}"]
    if SYSTEM == "darwin":
        return ["-Wl,-undefined,dynamic_lookup"]
    # Only here do libraries share one namespace, in which two Go runtimes would mix their symbols.
    hidden = ["-Wl,-Bsymbolic", f"-Wl,--version-script={Path(__file__).with_name('exports.map')}"]
    # The runtime's requests for memory and threads go to the *_linux.c files.
    wrapped = ("malloc", "mmap", "pthread_attr_init", "pthread_create") if SYSTEM == "linux" else ()
    return [*hidden, *(f"-Wl,-wrap,{name}" for name in wrapped)]


def wait_for_turn(lock: IO[str]) -> None:
    """Keep other builds out of the working folder until the file is closed."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(lock.fileno(), msvcrt.LK_LOCK, 1)
    else:
        os.lockf(lock.fileno(), os.F_LOCK, 0)
