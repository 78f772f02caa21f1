"""What a run's figures depend on."""

from __future__ import annotations

import io
import os
import platform
import re
import time
from contextlib import redirect_stdout, suppress
from importlib import metadata
from pathlib import Path

import pypto

from . import highway
from .contender import CORES

_PEERS = ("torch", "numpy", "onnxruntime", "faiss-cpu", "dask")


def describe() -> str:
    """Name the CPU, pypto's configuration and the peers' versions."""
    versions = [f"Python {platform.python_version()}"]
    for peer in _PEERS:
        with suppress(metadata.PackageNotFoundError):
            versions.append(f"{peer} {metadata.version(peer)}")
    if version := highway.version():
        versions.append(f"libhwy {version}")
    return f"{_cpu()}, {CORES} cores; {', '.join(_configuration())}; {', '.join(versions)}"


def instruction_set() -> str:
    """Name the kernels that this process's pypto uses."""
    return next(line.split()[-1] for line in _configuration() if "instruction set" in line)


def _configuration() -> list[str]:
    with redirect_stdout(io.StringIO()) as config:
        pypto.show_config()
    return config.getvalue().splitlines()


def is_busy() -> bool:
    """Say whether other work takes a quarter of a core or more, where Linux tells."""
    seconds = 0.25
    with suppress(OSError):
        before = _busy_seconds()
        time.sleep(seconds)
        return _busy_seconds() - before >= seconds / 4
    return False


def _busy_seconds() -> float:
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return (user + nice + system) / os.sysconf("SC_CLK_TCK")


def _cpu() -> str:
    with suppress(OSError):
        if model := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            return model[1].strip()
    return platform.processor() or platform.machine()
