import json
import sys

import pytest
from processes import ROOT, environment, output_of

EXAMPLES = ROOT / "examples"


@pytest.mark.parametrize(
    ("script", "needs", "verdict"),
    [
        ("expert_routing.py", [], "match the reference"),
        ("sparse_attention.py", [], "match the reference"),
        ("check_device_output.py", [], "5 passed"),
        ("gpt2_sampling.py --steps 3 --rounds 1", ["torch", "transformers"], "match greedy"),
        ("moe_layer.py --tokens 64 --width 16 --rounds 1", ["torch"], "match eager torch"),
        ("nearest_neighbours.py --items 9000 --rounds 1", ["faiss"], "match faiss"),
    ],
)
def test_a_script_passes_its_own_checks(script, needs, verdict, extra, tmp_path):
    for package in needs:
        extra(package)
    name, *options = script.split()
    assert verdict in output_of(sys.executable, EXAMPLES / name, *options, folder=tmp_path)


def test_the_tour_is_stored_without_outputs():
    cells = json.loads((EXAMPLES / "tour.ipynb").read_text())["cells"]
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)


def test_the_tour_runs_and_shows_its_pictures(extra, tmp_path):
    extra("ipykernel")
    notebook = extra("nbformat").read(EXAMPLES / "tour.ipynb", as_version=4)
    extra("nbclient").NotebookClient(notebook).execute(cwd=tmp_path, env=environment())
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    kinds = [kind for output in outputs for kind in output.get("data", {})]
    assert kinds.count("image/svg+xml") == kinds.count("text/html") == 2
    printed = "".join(output.get("text", "") for output in outputs)
    assert "8192" in printed and "position 0: wrong order" in printed
