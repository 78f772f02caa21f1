"""The floor: torch's or NumPy's fastest maximum of the input, and a write of the outputs."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import numpy as np

from .cases import Case
from .contender import CORES, Call, Contender, Way, Ways
from .data import Array, dtype_of
from .peers import as_torch

# A call to write fewer bytes would cost more than the write.
_FEWEST_WRITTEN = 1 << 16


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


def _then_write(read: Way, size: int, threaded: bool, x: Array) -> Call:
    outputs, maximum = np.ones(size, np.uint8), read(x)
    write = as_torch(outputs).zero_ if threaded else partial(outputs.fill, 0)
    return lambda: (maximum(), write())


def _with_outputs(reads: Callable[[Case], Ways], case: Case) -> Ways:
    size = case.elements // case.n * case.k * (dtype_of(case).itemsize + 4)
    if size < _FEWEST_WRITTEN:
        return reads(case)
    return {
        name: partial(_then_write, read, size, "torch" in name)
        for name, read in reads(case).items()
    }


READ = Contender("read", "torch", partial(_with_outputs, _ways), None)
READ_ON_ONE_THREAD = Contender(
    "read, one thread", "numpy", partial(_with_outputs, _one_thread_ways), None
)
