"""How plans and tensors show themselves. Run this file with Python to redraw docs/plan.svg."""

import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from processes import ROOT

import pypto

PICTURE = ROOT / "docs" / "plan.svg"
NAMES = [
    '</text><script>alert("x")</script>',
    '"]; a -> b; //\\',
    "&lt; \\N",
    "\0\x1b\ud800\n",
    "分数",
]


def plan_of(shape, k, tile, name="", **arguments):
    with pypto.options(vec_tile_shapes=tile):
        return pypto.explain(pypto.Tensor(shape, name=name), k, **arguments)


def documented_picture():
    return plan_of([64, 4096], 64, [8, 1024], "scores")._repr_svg_()


def elements(svg, tag):
    return ElementTree.fromstring(svg.encode()).findall(f".//{{*}}{tag}")


def texts(svg):
    return [element.text for element in elements(svg, "text")]


def by_graphviz(plan):
    if not shutil.which("dot"):
        pytest.skip("needs Graphviz")
    return subprocess.check_output(["dot", "-Tsvg"], input=plan.to_dot(), encoding="utf-8")


@pytest.fixture(params=[pypto.Plan._repr_svg_, by_graphviz], ids=["svg", "dot"])
def draw(request):
    return request.param


def test_the_text_gives_the_call_the_graph_the_budget_and_the_host():
    plan = plan_of([2, 32], 4, [1, 32], "scores", largest=False)
    pypto.platform.npuarch = "DAV_2201"  # A plan keeps the settings that it was made with.
    *lines, host = str(plan).splitlines()
    assert lines == [
        "OP_TOPK of 'scores' DT_FP32 [2, 32]: 4 smallest, MERGE_SORT on DAV_3510",
        "Tile [1, 32]: 2 row tiles of 4 nodes",
        "  input                         FP32 [1, 32]",
        "  0: OP_BITSORT       <- input  FP32 [1, 64]; largest=0 offset=0",
        "  1: OP_TILEDMRGSORT  <- 0      FP32 [1, 8]; k=4 merge_size=32",
        "  2: OP_EXTRACT       <- 1      FP32 [1, 4]; k=4 mask_mode=0",
        "  3: OP_EXTRACT       <- 1      INT32 [1, 4]; k=4 mask_mode=1",
        "UB: input 128 + output 32 + temp 512 = 672 of 253,952 bytes (0.3%)",
    ]
    assert host.startswith("On the host, topk ") and "OP_BITSORT" in host


def test_an_assumed_tile_and_a_valid_shape_are_named():
    text = repr(pypto.explain(pypto.view(pypto.Tensor([2, 50]), [2, 64], [0, 0]), 4))
    assert "[2, 64] (valid [2, 50])" in text and "No tile is set; assuming [1, 64]" in text


@pytest.mark.parametrize("algo", pypto.TopKAlgo)
def test_a_small_graph_is_drawn_node_by_node(draw, algo):
    plan = plan_of([2, 160], 8, [1, 160 if algo else 32], algo=algo)
    titles = {f"{number}: {node.opcode}" for number, node in enumerate(plan.nodes)}
    assert titles <= set(texts(draw(plan)))
    assert plan.to_dot().count("->") == sum(len(node.inputs) or 1 for node in plan.nodes)


def test_a_huge_graph_is_drawn_by_stage(draw):
    with pypto.options(vec_tile_shapes=[32]):
        plan = pypto.explain(np.broadcast_to(np.float32(0), 2**31 - 1), 8)
    picture = draw(plan)
    stages = [text.replace(",", "").split(" x ") for text in texts(picture) if " x " in text]
    assert sum(int(count) for count, _ in stages) == len(plan.nodes) > 10**8
    assert len(picture) < 30_000 and len(str(plan).splitlines()) < 25


@pytest.mark.parametrize("chunks", range(1, 9))
def test_boxes_stay_apart_and_on_the_page(chunks):
    page, *rectangles = elements(plan_of([32 * chunks], 8, [32])._repr_svg_(), "rect")
    boxes = [r for r in rectangles if r.get("rx")]
    corners = np.array([[float(box.get(key)) for key in "xy"] for box in boxes])
    size, room = ([float(r.get(key)) for key in ("width", "height")] for r in (boxes[0], page))
    assert (corners >= 0).all() and (corners + size <= room).all()
    assert (abs(corners[:, None] - corners) < size).all(-1).sum() == len(boxes)


@pytest.mark.filterwarnings("ignore::pypto.TileCapacityWarning")
@pytest.mark.parametrize("rows", [8, 64])
def test_the_bar_is_to_scale_and_shows_overflow(rows):
    plan = plan_of([64, 1024], 512, [rows, 1024])
    svg = plan._repr_svg_()
    *parts, capacity = (
        float(r.get("width")) for r in elements(svg, "rect") if r.get("height") == "18"
    )
    wanted = [rows * 1024 * 4, rows * 512 * 8, plan.temp_bytes]
    assert np.array(parts) / capacity * plan.ub_bytes == pytest.approx(wanted, rel=0.01)
    assert max(sum(parts), capacity) < float(elements(svg, "rect")[0].get("width"))
    assert ("does not fit" in " ".join(texts(svg))) == (rows == 64) == (sum(parts) > capacity)


@pytest.mark.parametrize("name", NAMES, ids=range(len(NAMES)))
def test_a_name_stays_text(draw, name):
    picture = draw(plan_of([32], 4, [32], name))
    assert repr(name) in " ".join(texts(picture))
    assert not elements(picture, "script")


def test_a_long_name_is_shortened(draw):
    assert len(draw(plan_of([32], 4, [32], "n" * 100_000))) < 10_000


@pytest.mark.parametrize("name", NAMES, ids=range(len(NAMES)))
def test_a_tensor_shows_its_dtype_shape_and_values_in_html(name):
    tensor = pypto.from_numpy(np.arange(1000, dtype=np.int32), name)
    html = ElementTree.fromstring(tensor._repr_html_().encode())
    assert [element.tag for element in html.iter()] == ["div", "b", "code", "pre"]
    assert html[1].text == f"shape=[1000], dtype=DataType.DT_INT32, name={name!r}"
    assert html[2].text == "[  0,   1,   2, ..., 997, 998, 999]"


@pytest.mark.parametrize("shape", [[], [0, 3], [300, 300], [20] * 4, [2] * 20])
def test_a_tensor_of_any_shape_is_abridged(shape):
    tensor = pypto.Tensor(shape, pypto.DT_BF16)
    for shown in (repr(tensor), tensor._repr_html_()):
        assert f"shape={shape}" in shown and len(shown) < 1500


def test_the_picture_in_the_docs_is_current():
    assert PICTURE.read_text() == documented_picture(), "run this file with PYTHONPATH=tests"


if __name__ == "__main__":
    PICTURE.write_text(documented_picture())
