"""Runs the steps in order: gopy, the mending, the C wrappers, and one `go build`."""

import fcntl
import os
import shutil
import sys
from pathlib import Path

from .stubs import go_source, read_stubs
from .toolchain import ROOT, go, python_architecture, python_headers, require_tools
from .wrappers import c_source

_BESIDE_THE_STUBS = (
    "module.h",
    "process.h",
    "reserve_linux.c",
    "runtime_linux.go",
    "threads_linux.c",
)


def build(target: Path, package: str = "bindings") -> None:
    """Build the Go package, named by its folder in the module, into the extension `target`."""
    require_tools()
    # Inside the module, so that it can import the package; `./...` skips a name with "_".
    work = ROOT / "build" / f"_{Path(package).name}"
    work.mkdir(parents=True, exist_ok=True)
    with (work / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        _generate(work, package)
        _replace(target, _compile(work))


def _generate(work: Path, package: str) -> None:
    output = work / "gopy"
    options = ["-no-make", "-dynamic-link=true", "-name=engine", f"-vm={sys.executable}"]
    (output / "engine.go").unlink(missing_ok=True)
    native = {"GOARCH": go("env", "GOHOSTARCH"), "CGO_ENABLED": "0"}  # CC may be for another CPU.
    go("tool", "gopy", "gen", *options, f"-output={output}", f"./{package}", **native)
    generated = (output / "engine.go").read_text(encoding="utf-8")
    stubs = read_stubs(generated, Path(package).name)
    mended = go_source(stubs, generated, f"pypto-go/{package}")
    (work / "stubs.go").write_text(mended, encoding="utf-8")
    (work / "module.c").write_text(c_source(stubs), encoding="utf-8")
    for name in _BESIDE_THE_STUBS:
        shutil.copyfile(Path(__file__).with_name(name), work / name)


def _compile(work: Path) -> Path:
    library = work / "engine.so"
    go(
        "build",
        "-buildmode=c-shared",
        "-buildvcs=false",
        "-tags=extension",
        "-trimpath",  # Also lets builds in pip's temporary folders share Go's cache.
        f"-ldflags=-w '-extldflags={_export_only_init(work)} {_intercept_requests()}'",
        f"-o={library}",
        str(work),
        GOARCH=python_architecture(),
        # Not the caller's flags: those of conda and of Python itself are meant for other code.
        CGO_CFLAGS=f'-O2 -std=gnu11 "-I{python_headers()}"',
        CGO_LDFLAGS="-O2",
        CGO_CPPFLAGS="-DNDEBUG",
    )
    return library


def _export_only_init(work: Path) -> str:
    """Return linker flags that hide Go's symbols, so that two Go runtimes cannot mix theirs."""
    if sys.platform == "darwin":
        return "-Wl,-exported_symbol,_PyInit__engine -Wl,-undefined,dynamic_lookup"
    script = work / "exports.map"
    script.write_text("{ global: PyInit__engine; local: *; };\n", encoding="utf-8")
    return f'-Wl,-Bsymbolic "-Wl,--version-script={script}"'


def _intercept_requests() -> str:
    """Return linker flags that send the runtime's requests for memory and threads to our C."""
    wrapped = ("malloc", "mmap", "pthread_attr_init", "pthread_create")
    return " ".join(f"-Wl,-wrap,{name}" for name in wrapped) if sys.platform == "linux" else ""


def _replace(target: Path, library: Path) -> None:
    """Swap the file in one step: writing over it would crash the processes that have it loaded."""
    target.parent.mkdir(parents=True, exist_ok=True)
    staged = target.with_name(f".{os.getpid()}.{target.name}")
    shutil.copy(library, staged)
    staged.replace(target)
