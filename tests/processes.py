"""Runs test code in a new interpreter, where a crash or a hang fails only that test."""

import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import pypto

TESTS = Path(__file__).resolve().parent
PATIENCE = 120  # Seconds after which a process counts as hung.
PRELUDE = "import signal, sys, time\nfrom guest import *\n"

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc or Linux's limits")


def python(*arguments, **environment):
    """Run an interpreter that must succeed and write nothing to stderr, and return its output."""
    path = [str(Path(pypto.__file__).parents[1]), str(TESTS), os.environ.get("PYTHONPATH", "")]
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYPTO_")}
    with subprocess.Popen(
        [sys.executable, "-Wignore:This process:DeprecationWarning", *map(str, arguments)],
        env={**inherited, "PYTHONPATH": os.pathsep.join(filter(None, path)), **environment},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            output, errors = process.communicate(timeout=PATIENCE)
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)  # With its children, which may be what hangs.
            raise
    assert (process.returncode, errors) == (0, ""), output + errors
    return output


def run(script, *arguments, **environment):
    """Run a script that has the names of `guest`, and in which Go has not started yet."""
    return python("-c", PRELUDE + textwrap.dedent(script), *arguments, **environment)


def soak(name, count):
    """Run a short form of one of scripts/soak.py's runs."""
    return python(TESTS.parent / "scripts" / "soak.py", name, "--count", count)
