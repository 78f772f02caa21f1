"""pypto's entry points as contenders."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import pypto

from . import check
from .cases import Case
from .contender import Call, Contender, Ways
from .data import Array, lengths_of
from .peers import as_dask, dask_array


def _topk_ways(case: Case, radix: bool = False) -> Ways:
    merges = case.dtype == "fp32" and not radix
    algo = pypto.TopKAlgo.MERGE_SORT if merges else pypto.TopKAlgo.RADIX_SELECT
    arguments = (case.k, None, case.largest, algo)
    return {algo.name: lambda x: partial(pypto.topk, pypto.from_numpy(x), *arguments)}


def _radix_ways(case: Case) -> Ways:
    return _topk_ways(case, radix=True) if case.dtype == "fp32" else {}


def _host_ways(case: Case) -> Ways:
    arguments = (case.k, case.axis, case.largest, case.sorted)
    options: dict[str, Any] = {"lengths": lengths_of(case)} if case.ragged else {}
    return {"host.topk": lambda x: partial(pypto.host.topk, x, *arguments, **options)}


def _argsort_ways(case: Case) -> Ways:
    return {"argsort": lambda x: partial(pypto.argsort, pypto.from_numpy(x), -1, case.largest)}


def _dask_ways(case: Case) -> Ways:
    dask = dask_array()

    def lazily(x: Array) -> Call:
        chunked = as_dask(x)
        return lambda: dask.compute(*pypto.host.topk(chunked, case.k, case.axis, case.largest))

    return {"host.topk": lazily}


TOPK = Contender("pypto", "pypto", _topk_ways, check.exact)
RADIX = Contender("pypto radix", "pypto", _radix_ways, check.exact)
HOST = Contender("pypto.host", "pypto", _host_ways, check.exact)
HOST_ON_DASK = Contender("pypto.host on Dask", "pypto", _dask_ways, check.exact)
ARGSORT = Contender("pypto.argsort", "pypto", _argsort_ways, check.exact_indices)


def with_tile(contender: Contender, tile: tuple[int, int]) -> Contender:
    setting = partial(pypto.options, vec_tile_shapes=tile)
    return replace(contender, name=f"{contender.name}, tile {tile}", setting=setting)


@contextmanager
def _one_thread() -> Iterator[None]:
    threads = pypto.get_num_threads()
    pypto.set_num_threads(1)
    try:
        yield
    finally:
        pypto.set_num_threads(threads)


ONE_THREAD = replace(TOPK, name="pypto, one thread", setting=_one_thread)
HOST_ON_ONE_THREAD = replace(HOST, name="pypto.host, one thread", setting=_one_thread)
