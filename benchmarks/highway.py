"""Highway as a peer: fetches conda-forge's libhwy, and compiles and calls highway.cc."""

from __future__ import annotations

import ctypes
import subprocess
import sys
from functools import cache, partial
from pathlib import Path

import numpy as np

from . import check
from .cases import Case
from .contender import BUILD, CORES, Call, Contender, Ways
from .data import Array

PREFIX = BUILD / "highway"
_LIBRARY = PREFIX / "topk.so"
_SIGN, _ALL = 1 << 31, (1 << 32) - 1
# By dtype, highway.cc's `magnitude` and `flip` for the smallest elements.
_KEYS = {"fp32": (_SIGN - 1, _SIGN), "int32": (0, _SIGN), "uint32": (0, 0)}


def version() -> str | None:
    """Return the version of the libhwy that has been fetched, if any."""
    records = PREFIX.glob("conda-meta/libhwy-*.json")
    return next((record.name.split("-")[1] for record in records), None)


@cache
def prepare() -> bool:
    """Make the peer ready to run, or say why it is missing."""
    try:
        if not version():
            channel = ["--override-channels", "-c", "conda-forge"]
            _run("micromamba", "create", "-qy", "-p", PREFIX, *channel, "libhwy")
        _compile()
    except (FileNotFoundError, subprocess.CalledProcessError) as error:
        print(f"Highway is missing; it needs micromamba and c++. {error}", file=sys.stderr)
        return False
    return True


def _compile() -> None:
    # In every run, since the folder may have come from another CPU.
    flags = ["-O3", "-march=native", "-std=c++17", "-fopenmp", "-shared", "-fPIC"]
    paths = [f"-I{PREFIX}/include", f"-L{PREFIX}/lib", f"-Wl,-rpath,{PREFIX}/lib"]
    source = Path(__file__).with_suffix(".cc")
    _run("c++", *flags, *paths, source, "-lhwy_contrib", "-lhwy", "-o", _LIBRARY)


def _run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def _call(case: Case, x: Array) -> Call:
    top_k = ctypes.CDLL(str(_LIBRARY)).TopK
    top_k.argtypes = [ctypes.c_void_p] * 3 + [ctypes.c_size_t] * 3 + [ctypes.c_uint32] * 3
    top_k.restype = None
    magnitude, flip = _KEYS[case.dtype]
    rest = (*x.shape, case.k, magnitude, flip ^ _ALL if case.largest else flip, CORES)
    shape = len(x), case.k

    def call() -> tuple[Array, Array]:
        values, indices = np.empty(shape, x.dtype), np.empty(shape, np.int32)
        top_k(x.ctypes.data, values.ctypes.data, indices.ctypes.data, *rest)
        return values, indices

    return call


def _ways(case: Case) -> Ways:
    return {"vqsort": partial(_call, case)} if case.dtype in _KEYS else {}


HIGHWAY = Contender("Highway", "highway", _ways, check.best_values)
