"""Other libraries as contenders. Each returns sorted values and their indices."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from . import check
from .cases import Case
from .contender import CORES, Call, Contender, Ways
from .data import Array, dtype_of, valid_part

DASK_CHUNK_ELEMENTS = 1 << 22


def as_torch(x: Array) -> Any:
    import torch

    torch.set_num_threads(CORES)
    if x.dtype.name == "bfloat16":
        return torch.from_numpy(x.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(x)


def dask_array() -> Any:
    """Return the module, as Any because most of it has no types."""
    return import_module("dask.array")


def as_dask(x: Array) -> Any:
    """Cut the rows into chunks, so that results have to be merged."""
    chunks = (len(x), DASK_CHUNK_ELEMENTS // len(x))
    return dask_array().from_array(x, chunks, name=False)


def _torch_ways(case: Case) -> Ways:
    import torch

    arguments = (case.k, case.axis, case.largest, case.sorted)
    ways: Ways = {"topk": lambda x: partial(torch.topk, as_torch(valid_part(case, x)), *arguments)}
    if case.k == 1:
        best = torch.max if case.largest else torch.min
        ways["max"] = lambda x: partial(best, as_torch(valid_part(case, x)), case.axis, True)
    return ways


@contextmanager
def _one_torch_thread() -> Iterator[None]:
    import torch

    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(CORES)


def _along(case: Case, part: slice) -> tuple[slice, ...]:
    return (*[slice(None)] * (case.axis % len(case.shape)), part)


def _by_argmax(x: Array, case: Case) -> tuple[Array, Array]:
    indices = (x.argmax if case.largest else x.argmin)(case.axis, keepdims=True)
    return np.take_along_axis(x, indices, case.axis), indices


def _by_argpartition(x: Array, case: Case) -> tuple[Array, Array]:
    k, axis = case.k, case.axis
    kth, best = (-k, slice(-k, None)) if case.largest else (k - 1, slice(k))
    indices = x.argpartition(kth, axis)[_along(case, best)]
    values, order = _by_argsort(np.take_along_axis(x, indices, axis), case)
    return values, np.take_along_axis(indices, order, axis)


def _by_argsort(x: Array, case: Case) -> tuple[Array, Array]:
    best = slice(None, -case.k - 1, -1) if case.largest else slice(case.k)
    indices = x.argsort(case.axis)[_along(case, best)]
    return np.take_along_axis(x, indices, case.axis), indices


def _numpy_ways(case: Case) -> Ways:
    if case.dtype == "bf16":
        return {}
    if case.k == 1:
        return {"argmax": lambda x: partial(_by_argmax, x, case)}
    ways: Ways = {}
    if case.k < case.n:
        ways["argpartition"] = lambda x: partial(_by_argpartition, x, case)
    if case.n <= 32 * case.k:
        ways["argsort"] = lambda x: partial(_by_argsort, x, case)
    return ways


def _onnx_model(case: Case) -> bytes:
    from onnx import TensorProto, helper, numpy_helper

    element = helper.np_dtype_to_tensor_dtype(dtype_of(case))
    graph = helper.make_graph(
        [helper.make_node("TopK", ["x", "k"], ["values", "indices"], largest=int(case.largest))],
        "topk",
        [helper.make_tensor_value_info("x", element, case.shape)],
        [
            helper.make_tensor_value_info("values", element, None),
            helper.make_tensor_value_info("indices", TensorProto.INT64, None),
        ],
        [numpy_helper.from_array(np.array([case.k], np.int64), "k")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return bytes(model.SerializeToString())


def _onnx_ways(case: Case) -> Ways:
    import onnxruntime
    from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel

    if case.dtype == "bf16":  # Its Python interface takes no such NumPy array.
        return {}
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = CORES
    try:
        session = onnxruntime.InferenceSession(_onnx_model(case), options, ["CPUExecutionProvider"])
    except NoKernel:
        return {}
    return {"TopK": lambda x: partial(session.run, ["values", "indices"], {"x": x})}


def _faiss_ways(case: Case) -> Ways:
    import faiss

    # It never selects -inf, so it fails on a row that has fewer than k other elements.
    may_run_short = case.pattern == "mostly -inf" and case.n < 2000 * case.k
    if case.dtype != "fp32" or may_run_short:
        return {}
    # It shares out whole rows, so further threads would only have to be waited for.
    faiss.omp_set_num_threads(min(CORES, case.shape[0]))
    select = faiss.kmax if case.largest else faiss.kmin
    return {select.__name__: lambda x: partial(select, x, case.k)}


def _dask_ways(case: Case) -> Ways:
    dask, k = dask_array(), case.k if case.largest else -case.k

    def both(x: Array) -> Call:
        chunked = as_dask(x)
        return lambda: dask.compute(dask.topk(chunked, k), dask.argtopk(chunked, k))

    return {"topk and argtopk": both}


def _stable_argsort_ways(_: Case) -> Ways:
    return {"argsort": lambda x: partial(np.argsort, x, kind="stable")}


TORCH = Contender("torch", "torch", _torch_ways, check.best_values)
TORCH_ON_ONE_THREAD = replace(TORCH, name="torch, one thread", setting=_one_torch_thread)
NUMPY = Contender("NumPy", "numpy", _numpy_ways, check.best_values)
ONNX_RUNTIME = Contender("ONNX Runtime", "onnxruntime", _onnx_ways, check.best_values)
FAISS = Contender("faiss", "faiss", _faiss_ways, check.best_values)
DASK = Contender("dask.array", "dask", _dask_ways, check.best_values)
STABLE_ARGSORT = Contender("NumPy argsort", "numpy", _stable_argsort_ways, check.exact_indices)
