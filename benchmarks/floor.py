"""The read floor: the fastest maximum over the input's bytes that torch or NumPy can take."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import numpy as np

from .cases import Case
from .contender import CORES, Call, Contender, Ways
from .data import Array
from .peers import as_torch


def _lanes(x: Array, dtype: str) -> Array:
    return x.reshape(-1).view(dtype)


def _torch_maximum(dtype: str, x: Array) -> Call:
    import torch

    return partial(torch.max, as_torch(_lanes(x, dtype)))


@cache
def _helpers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(CORES)


def _threaded_numpy_maximum(x: Array) -> Call:
    own, *others = np.array_split(_lanes(x, "int32"), CORES)

    def maximum() -> object:
        pending = [_helpers().submit(part.max) for part in others]
        return max([own.max(), *(future.result() for future in pending)])

    return maximum


def _one_thread_ways(_: Case) -> Ways:
    # argmax has less overhead than max, which counts on a small input.
    return {
        "NumPy max": lambda x: _lanes(x, "int32").max,
        "NumPy argmax": lambda x: _lanes(x, "int32").argmax,
    }


def _ways(case: Case) -> Ways:
    return {
        "torch int32": partial(_torch_maximum, "int32"),
        "torch uint8": partial(_torch_maximum, "uint8"),
        "NumPy on every core": _threaded_numpy_maximum,
        **_one_thread_ways(case),
    }


READ = Contender("read", "torch", _ways, None)
READ_ON_ONE_THREAD = Contender("read, one thread", "numpy", _one_thread_ways, None)
