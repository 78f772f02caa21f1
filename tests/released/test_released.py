"""What programs and files from the first release rely on. Never regenerate the data here."""

import json
import operator
import pickle
from pathlib import Path

import numpy as np
import pytest
from surface import described

import pypto
from pypto import ascendc

HERE = Path(__file__).parent


def is_kept(released, now):
    return released in (now, now.split("=")[0]) or now == f"{released.split('=')[0]}=None"


def problem_with(path, released):
    try:
        now = described(operator.attrgetter(path.removeprefix("pypto."))(pypto))
    except AttributeError:
        return f"{path} is gone"
    if isinstance(released, list) and isinstance(now, list):
        # A parameter may gain a default or get None for one, and optional ones may follow.
        kept = zip(released, now, strict=False)
        same = len(now) >= len(released) and all(is_kept(*pair) for pair in kept)
        if same and all("=" in p or p.startswith("*") for p in now[len(released) :]):
            return None
    return None if now == released else f"{path} was {released}, and is {now}"


def test_every_public_name_keeps_its_parameters_and_value():
    names = json.loads((HERE / "names.json").read_text())
    assert [problem for entry in names.items() if (problem := problem_with(*entry))] == []


@pytest.mark.parametrize(
    "entry",
    [
        ("pypto.Plan.walk", None),
        ("pypto.DT_FP32", 6),
        ("pypto.gather", ["input", "dim"]),
        ("pypto.gather", ["input", "axis", "index"]),
        ("pypto.argsort", ["input", "dim=None", "descending=True"]),
    ],
)
def test_a_change_is_noticed(entry):
    assert entry[0] in problem_with(*entry)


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
