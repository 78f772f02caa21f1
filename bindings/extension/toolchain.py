"""Finds and runs the compilers, and says what to install when one is missing."""

import contextlib
import os
import re
import shlex
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

from . import target

ROOT = Path(__file__).resolve().parents[2]
# One build must run on every CPU of its architecture, whatever the builder's Go is set to. An
# empty value would not do, since `go env -w` then has its say.
_BASELINE = {
    "GOAMD64": "v1",
    "GOARM64": "v8.0",
    "GOEXPERIMENT": ",",
    "GOFIPS140": "off",
    "GOFLAGS": "-mod=readonly",
}


class BuildError(Exception):
    """The extension cannot be built; the message is meant for whoever is installing it."""


def go(*args: str, program: str | Path = "go", **env: str) -> str:
    """Run the go command in the module's root, and return what it printed."""
    # A go.work above the checkout would swap the pinned dependencies.
    environ = {**os.environ, "CGO_ENABLED": "1", "GOWORK": "off", **_BASELINE}
    environ |= {"GOOS": target.SYSTEM, "GOARCH": target.ARCHITECTURE, **env}
    done = subprocess.run(
        [program, *args], cwd=ROOT, env=environ, capture_output=True, encoding="utf-8", check=False
    )
    if done.returncode != 0:
        raise BuildError(f"go {shlex.join(args)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout.strip()


def require_tools() -> None:
    """Raise BuildError, with one sentence, unless everything that the build runs is present."""
    _require_go()
    compiler = shlex.split(go("env", "CC"), posix=False)[0].strip("'\"")  # Keeps backslashes.
    if shutil.which(compiler) is None:
        raise BuildError(
            f"Building pypto-go needs a C compiler and {compiler!r} was not found: "
            f"{target.COMPILER_ADVICE}, or name yours in CC."
        )
    if not ((headers := target.python_headers()) / "Python.h").exists():
        raise BuildError(
            f"Building pypto-go needs Python.h, which is not in {headers}: install "
            "Python's headers (on Debian or Ubuntu, `apt install python3-dev`)."
        )
    if find_spec("numpy") is None:
        raise BuildError("Building pypto-go needs NumPy's headers: run `pip install numpy`.")


def _require_go() -> None:
    needed = _version(r"(?m)^go ", (ROOT / "go.mod").read_text(encoding="utf-8"))
    advice = "install it from https://go.dev/dl/ and put `go` on PATH."
    needs = f"Building pypto-go needs Go {needed[0]}.{needed[1]} or newer"
    if shutil.which("go") is None:
        raise BuildError(f"{needs}: {advice}")
    found = _version("go version .*?go", go("version", GOTOOLCHAIN="local"))
    if found >= needed:
        return
    with contextlib.suppress(BuildError):  # Since 1.21, go may fetch what go.mod asks for.
        found = _version("go version .*?go", go("version"))
    if found < needed:
        raise BuildError(f"{needs}, and this is Go {found[0]}.{found[1]}: {advice}")


def _version(prefix: str, text: str) -> tuple[int, int]:
    match = re.search(prefix + r"(\d+)\.(\d+)", text)
    if match is None:
        raise BuildError(f"Found no Go version in {text!r}.")
    return int(match[1]), int(match[2])
