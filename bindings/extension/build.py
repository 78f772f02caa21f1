"""Runs the steps in order: gopy, the mending, the C wrappers, and one `go build`."""

import contextlib
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from . import target
from .stubs import go_source, read_stubs
from .toolchain import ROOT, go, require_tools
from .wrappers import c_source

_HERE = Path(__file__).parent


def build(destination: Path, package: str = "bindings") -> None:
    """Build the Go package, named by its folder in the module, into an extension."""
    require_tools()
    # Inside the module, so that it can import the package; `./...` skips a name with "_".
    work = ROOT / "build" / f"_{Path(package).name}"
    work.mkdir(parents=True, exist_ok=True)
    with (work / "lock").open("w") as lock:
        target.wait_for_turn(lock)
        _generate(work, package)
        _replace(destination, _compile(work))


def _sources(folder: Path) -> list[Path]:
    return [file for file in folder.iterdir() if file.suffix in (".c", ".go", ".h")]


def _generate(work: Path, package: str) -> None:
    output = work / "gopy"
    for stale in [*_sources(work), output / "engine.go"]:
        stale.unlink(missing_ok=True)
    options = ["-no-make", "-dynamic-link=true", "-name=engine", f"-vm={sys.executable}"]
    system, architecture = go("env", "GOHOSTOS", "GOHOSTARCH").split()
    native = {"GOOS": system, "GOARCH": architecture, "CGO_ENABLED": "0"}  # CC may be a cross one.
    go("tool", "gopy", "gen", *options, f"-output={output}", f"./{package}", **native)
    generated = (output / "engine.go").read_text(encoding="utf-8")
    stubs = read_stubs(generated, Path(package).name)
    mended = go_source(stubs, generated, f"pypto-go/{package}")
    (work / "stubs.go").write_text(mended, encoding="utf-8")
    (work / "module.c").write_text(c_source(stubs), encoding="utf-8")
    for file in _sources(_HERE):  # Go picks among them by their suffixes.
        shutil.copyfile(file, work / file.name)


def _compile(work: Path) -> Path:
    library, overlay = work / "engine.so", work / "overlay.json"
    compiling = ["-O2", "-std=gnu11", f"-I{target.python_headers()}", f"-I{target.numpy_headers()}"]
    if target.FREE_THREADED:
        compiling.append("-DPy_GIL_DISABLED=1")  # Windows's headers do not say so themselves.
    with _go_root() as root:
        replaced = {
            str(root / "src" / "runtime" / theirs): str(_HERE / "_overlay" / ours)
            for theirs, ours in target.OVERLAY.items()
        }
        overlay.write_text(json.dumps({"Replace": replaced}), encoding="utf-8")
        go(
            "build",
            "-buildmode=c-shared",
            "-buildvcs=false",
            "-tags=extension",
            "-trimpath",  # Also lets builds in pip's temporary folders share Go's cache.
            f"-overlay={overlay}",
            f"-ldflags=-w '-extldflags={_quoted(target.linker_flags())}'",
            f"-o={library}",
            str(work),
            program=root / "bin" / "go",
            GOROOT=str(root),
            # Not the caller's flags: those of conda and of Python itself are meant for other code.
            CGO_CFLAGS=_quoted(compiling),
            CGO_LDFLAGS="-O2",
            CGO_CPPFLAGS="-DNDEBUG",
        )
    return library


def _quoted(flags: list[str]) -> str:
    return " ".join(f'"{flag}"' for flag in flags)


@contextlib.contextmanager
def _go_root() -> Iterator[Path]:
    """Yield GOROOT, or a copy if go has fetched it: the module cache's files take no overlay."""
    root, modules = map(Path, go("env", "GOROOT", "GOMODCACHE").splitlines())
    if not (target.OVERLAY and root.is_relative_to(modules)):
        yield root
        return
    with tempfile.TemporaryDirectory() as folder:
        yield shutil.copytree(root, Path(folder, "go"))


def _replace(destination: Path, library: Path) -> None:
    """Swap the file in one step: writing over it would crash the processes that have it loaded."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    staged = destination.with_name(f".{os.getpid()}.{destination.name}")
    shutil.copy(library, staged)
    staged.replace(destination)
