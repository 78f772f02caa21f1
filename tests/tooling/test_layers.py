"""Each layer imports only what lies below it, in Go and in Python, and nothing in a circle."""

import ast
import graphlib
import re
from importlib.util import resolve_name

import pytest
from processes import ROOT, python

GO_BASE = {"pkg/dtype", "pkg/arch", "internal/fault", "internal/arena", "internal/pool"}
KERNELS = {"internal/array", "internal/simd", "pkg/tileop"}
OPERATOR = GO_BASE | KERNELS | {"internal/engine", "pkg/topk", "internal/device"}
JOBS = {"internal/fused", "internal/search"}
GENERATOR = "internal/simd/gen"
# A layer is a folder with all that it holds, but for the layers within it.
GO_LAYERS = {
    **dict.fromkeys([*GO_BASE, "internal/simd"], GO_BASE),
    "internal/array": GO_BASE | {"internal/simd"},
    f"{GENERATOR}/vec": set(),
    f"{GENERATOR}/kernel": {f"{GENERATOR}/vec"},
    GENERATOR: {f"{GENERATOR}/vec", f"{GENERATOR}/kernel"},
    "pkg/tileop": GO_BASE | {"internal/simd", "internal/array"},
    "internal/engine": GO_BASE | KERNELS,
    "pkg/topk": OPERATOR - {"internal/device"},
    "internal/device": OPERATOR,
    "internal/companion": OPERATOR,
    "internal/fused": OPERATOR,
    "internal/search": OPERATOR | {"internal/fused"},
    "pkg/ascendc": OPERATOR,
    "pkg/pypto": (OPERATOR | JOBS | {"internal/companion"}) - {"internal/engine"},
    "bindings": GO_BASE | JOBS | {"pkg/pypto", "pkg/topk", "pkg/ascendc", "internal/array"},
}

FEATURES = ["frontend", "_plan", "host", "ascendc", "testing"]
PYTHON_LAYERS = {
    "_version": set(),
    "_core": {"_version"},
    "_tensor": {"_core"},
    "_ops": {"_core", "_tensor"},
    "_topk": {"_ops"},
    **{feature: {"_core", "_tensor", "_ops"} for feature in FEATURES},
    "op": {"_core", "_tensor", "_ops"},
    "runtime": {"_core"},
    "experimental": {"_core", "frontend"},
    "__init__": {
        "_version",
        "_core",
        "_tensor",
        "_ops",
        "op",
        "runtime",
        "experimental",
        *FEATURES,
    },
}


def go_imports(root):
    """Read the text, as `go list` sees one platform and one module at a time."""
    graph = {}
    for folder in ("bindings", "internal", "pkg"):
        for file in (root / folder).rglob("*.go"):
            if not file.name.endswith("_test.go"):
                head = re.split(r"(?m)^(?:const|func|type|var)\b", file.read_text())[0]
                found = re.findall(r'(?m)^(?:import|\t)[\w. ]*"pypto-go/(.+)"', head)
                graph.setdefault(file.parent.relative_to(root).as_posix(), set()).update(found)
    return graph


def python_imports(root):
    """Count every import: those within functions and those only for types too."""
    files = {f.relative_to(root).with_suffix("").as_posix(): f for f in root.rglob("*.py")}

    def module(name):
        parts = name.split(".")[1:]
        return next(filter(files.get, ["/".join(parts), "/".join([*parts, "__init__"])]), None)

    def imported(file):
        package = ".".join(["pypto", *file.parent.relative_to(root).parts])
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                yield from ((alias.name, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                source = resolve_name("." * node.level + (node.module or ""), package)
                yield from ((source, f"{source}.{alias.name}") for alias in node.names)

    return {
        name: {module(b) or module(a) for a, b in imported(file) if a.split(".")[0] == "pypto"}
        for name, file in files.items()
    }


def violations(graph, layers):
    def layer(name):
        holders = [folder for folder in layers if f"{name}/".startswith(f"{folder}/")]
        return max(holders, key=len, default=None)

    found = [f"{name} is in no layer" for name in graph if layer(name) is None]
    for name, imports in graph.items():
        allowed = layers.get(layer(name), set()) | {layer(name)}
        found += [f"{name} imports {other}" for other in imports if layer(other) not in allowed]
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        found.append(f"a circle of {sorted(set(error.args[1]))}")
    return found


def test_go_keeps_its_layers():
    graph = go_imports(ROOT)
    assert "pkg/pypto" in graph["bindings"]
    assert violations(graph, GO_LAYERS) == []


def test_python_keeps_its_layers():
    graph = python_imports(ROOT / "python" / "pypto")
    assert "_core/native" in graph["_ops/topk"]
    assert violations(graph, PYTHON_LAYERS) == []


@pytest.mark.parametrize(
    ("files", "violation"),
    [
        (
            {"bindings/a.go": 'import (\n\tt "pypto-go/pkg/tileop"\n)'},
            "bindings imports pkg/tileop",
        ),
        ({"internal/new/a.go": ""}, "internal/new is in no layer"),
        (
            {
                "pkg/arch/a_arm64.go": 'import "pypto-go/pkg/dtype"',
                "pkg/dtype/a.go": 'import "pypto-go/pkg/arch"',
            },
            "a circle of ['pkg/arch', 'pkg/dtype']",
        ),
        (
            {"_core/a.py": "def f():\n from .._ops import b", "_ops/b.py": ""},
            "_core/a imports _ops/b",
        ),
        ({"host/a.py": "import pypto", "__init__.py": ""}, "host/a imports __init__"),
        (
            {"_ops/a.py": "from .b import f", "_ops/b.py": "if TYPE_CHECKING:\n from . import a"},
            "a circle of ['_ops/a', '_ops/b']",
        ),
    ],
)
def test_a_violation_is_found(tmp_path, files, violation):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    in_go = violations(go_imports(tmp_path), GO_LAYERS)
    assert in_go + violations(python_imports(tmp_path), PYTHON_LAYERS) == [violation]


def test_modules_that_few_use_are_imported_when_asked_for():
    script = """
import sys, pypto
assert not {"pypto.ascendc", "pypto.testing", "pypto._plan", "html"} & set(sys.modules)
assert {"ascendc", "testing", "explain"} <= set(dir(pypto)) and not hasattr(pypto, "function")
print(pypto.ascendc.__name__, pypto.testing.__name__)
"""
    assert python("-c", script) == "pypto.ascendc pypto.testing\n"
