import os
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest
from host_cases import assert_same, calls, expected
from hypothesis import given, settings
from hypothesis import strategies as st

import pypto
from pypto.host import topk


@pytest.fixture(scope="module")
def da(extra):
    return extra("dask.array")


@pytest.fixture(scope="module")
def client(extra):
    distributed = extra("distributed")
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=2,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        # Without a dashboard the scheduler still serves HTTP, by default on a fixed port.
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    with cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


def chunks_of(size):
    """Cut a size anywhere, into uneven and empty chunks."""
    cuts = st.lists(st.integers(0, size), max_size=20 if size > 5 else 2)
    return cuts.map(lambda places: tuple(np.diff([0, *sorted(places), size]).tolist()))


@settings(max_examples=200)
@given(call=calls(), data=st.data())
def test_any_chunks_give_the_result_of_the_whole(da, call, data):
    x, arguments = call
    wanted = expected(x, **arguments)
    if arguments["lengths"] is not None and data.draw(st.booleans()):
        arguments["lengths"] = da.from_array(arguments["lengths"], chunks=2)
    result = topk(da.from_array(x, tuple(data.draw(chunks_of(n)) for n in x.shape)), **arguments)
    assert [(a.shape, a.dtype) for a in result] == [(a.shape, a.dtype) for a in wanted]
    assert_same(da.compute(*result, scheduler="synchronous"), wanted)


@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.bfloat16, np.uint64, bool])
@pytest.mark.parametrize("ragged", [False, True])
def test_worker_processes_give_the_same_result(da, client, dtype, ragged):
    x = np.random.default_rng(0).integers(0, 50, (5000, 4)).astype(dtype)
    arguments = {"k": 100, "dim": 0, "lengths": [0, 70, 2600, 5000] if ragged else None}
    lazy = da.from_array(x, ((3, 0, 997, *[200] * 20), (3, 1)))
    assert_same(da.compute(*topk(lazy, **arguments), scheduler=client), topk(x, **arguments))
    assert len({os.getpid(), *client.run(os.getpid).values()}) == 3


def test_nothing_is_read_until_asked_and_then_each_chunk_once(da):
    reads = []

    def read(chunk):
        reads.append(chunk.size)
        return chunk

    result = topk(da.arange(100, chunks=10).map_blocks(read, meta=np.empty(0, int)), 3)
    assert type(result) is pypto.TopKResult and reads == []
    assert da.compute(*result, scheduler="synchronous")[1].tolist() == [99, 98, 97]
    assert reads == [10] * 10


def test_different_calls_on_one_array_do_not_share_tasks(da):
    x = da.arange(10, chunks=3)
    results = [topk(x, 1), topk(x, 1, largest=False), topk(x, 1, lengths=5), topk(x, 1, lengths=6)]
    assert np.ravel(da.compute(*(r.indices for r in results))).tolist() == [9, 0, 4, 5]


def test_a_scalar_and_swapped_bytes(da):
    assert da.compute(*topk(da.from_array(np.array(2.5)), 1)) == (2.5, 0)
    assert da.compute(*topk(da.from_array(np.array(2.5)), 1, lengths=0)) == (-np.inf, -1)
    x = np.arange(9, dtype=">f4")
    assert_same(da.compute(*topk(da.from_array(x, 4), 2)), topk(x, 2))


def test_query_planning_gives_the_same_results(da):
    names = "any_chunks or nothing_is_read or do_not_share or a_scalar or lazy_lengths"
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        __file__,
        "-k",
        names,
    ]
    environment = {**os.environ, "DASK_ARRAY__QUERY_PLANNING": "True"}
    run = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert "5 passed" in run.stdout, run.stdout + run.stderr


def test_bad_calls_are_refused_before_anything_is_computed(da):
    x = da.arange(10, chunks=3)
    for arguments, message in [
        ({"x": x[x > 2]}, r"x.compute_chunk_sizes\(\)"),
        ({"out": (x, x)}, "dask.array.store"),
        ({"k": 11}, "k=11"),
        ({"lengths": 11}, "lengths holds 11"),
        ({"lengths": x}, r"lengths has the shape \[10\]"),
        ({"x": x * 1j}, "complex128"),
        ({"x": da.ma.masked_less(x, 2)}, "masked"),
        ({"x": da.zeros(2**32, chunks=2**30), "index_dtype": "int32"}, "too narrow"),
    ]:
        with pytest.raises(pypto.PyptoError, match=message):
            topk(**{"x": x, "k": 2, **arguments})


def test_lazy_lengths_are_checked_when_computed(da):
    result = topk(da.ones((2, 10), chunks=3), 2, lengths=da.from_array(np.array([3, 11])))
    with pytest.raises(pypto.ParameterError, match="lengths holds 11"):
        result.values.compute()
