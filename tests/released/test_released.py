"""Files that earlier releases wrote. Never regenerate them."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from processes import python

import pypto
from pypto import ascendc, host

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def stored():
    return pickle.loads((HERE / "objects.pickle").read_bytes())


def test_stored_tensors_results_and_plans(stored):
    window, plan = stored["window"], stored["plan"]
    assert (window.name, window.shape, window.valid_shape) == ("scores", [3, 6], [2, 3])
    for values, indices in (stored["result"], plan.run(), window.topk(2)):
        assert values.tolist() == [[9, 4], [7, 5], [0, 0]]
        assert indices.tolist() == [[1, 2], [0, 2], [0, 0]]
    assert stored["host"].indices.tolist() == [[1], [0]]
    assert plan.fits and "DAV_2201" in str(plan) and plan.nodes[1] == stored["node"]


def test_stored_options(stored):
    with stored["options"]:
        assert pypto.get_vec_tile_shapes() == [2, 64]
        assert (pypto.platform.npuarch, pypto.platform.strict) == ("DAV_2201", False)


def test_stored_errors(stored):
    kinds = [pypto.DTypeError, pypto.ArchError, pypto.TileShapeError, pypto.PyptoError]
    assert list(map(type, stored["errors"])) == [*kinds, pypto.TileCapacityWarning]
    assert "DT_DOUBLE" in str(stored["errors"][0])


def test_stored_ascendc_values(stored):
    assert stored["merged"].consumed == (0, 32, 0, 0) and stored["merge_info"].valid_bit == 3
    src, options = np.arange(32, dtype=np.int8), {name: stored[name] for name in ("mode", "config")}
    assert ascendc.topk(src, 2, stored["info"], **options)[1].tolist() == [[0, 1]]


@pytest.fixture
def jobs():
    return pickle.loads((HERE / "jobs.pickle").read_bytes())


def test_stored_results_of_jobs(jobs):
    kinds = {"sample": host.SampleResult, "route": host.RouteResult, "segments": pypto.TopKResult}
    assert {name: type(jobs[name]) for name in kinds} == kinds
    assert (jobs["sample"].indices, jobs["sample"].logprobs) == (1, pytest.approx(np.log(0.5)))
    assert [part.tolist() for part in jobs["route"]] == [[0.5, 0.5], [1, 2]]
    assert jobs["segments"].indices.tolist() == [[1, 0], [2, -1]]
    assert jobs["plan"].run().indices.tolist() == [[1, 2], [0, 0]]
    assert isinstance(jobs["error"], IndexError) and isinstance(jobs["error"], pypto.ParameterError)


def test_stored_accumulators_go_on(jobs):
    fresh, begun = jobs["fresh"], jobs["begun"]
    fresh.update([[0.0, np.nan, 2.0, 1.0]])
    assert fresh.result().indices.tolist() == [[3, 2]]
    assert begun.result().values.tolist() == [[3, 1], [5, 4]]
    begun.update(np.float32([[8], [8]]))  # Item 3, which the second row excludes.
    assert begun.result().indices.tolist() == [[3, 0], [0, 2]]


def test_a_stored_accumulator_of_tensors(jobs, torch):
    values, indices = jobs["narrow"].result()
    assert values.dtype is torch.bfloat16
    assert (values.tolist(), indices.tolist()) == ([[7, 1, -np.inf]], [[11, 10, -1]])


def test_exported_programs_load_in_a_fresh_process(torch):
    """They call `topk` and `route_experts`; decomposed, `topk_indices`."""
    if torch.__version__ < (2, 16):
        pytest.skip("torch 2.16 wrote the programs")
    script = """
import sys, torch, pypto.host.torch_ops
given = torch.tensor([[0.0, 9, 0, 0], [1, 0, 0, 5]]), torch.tensor([4, 1]), torch.eye(4)[2]
for file in sys.argv[1:]:
    best, route = torch.export.load(file).module()(*given)
    assert best.values.tolist() == [[9, 0], [1, -torch.inf]]
    assert best.indices.tolist() == [[1, 0], [0, -1]]
    assert route.indices.tolist() == [[2, 1], [2, 3]]
    torch.testing.assert_close(route.weights, torch.tensor([[2, 4]] * 2) / 3, rtol=0.01, atol=0)
"""
    python("-Wignore", "-c", script, HERE / "exported.pt2", HERE / "decomposed.pt2")
