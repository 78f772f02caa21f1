"""Runs code in another process, where a crash or a hang fails only that test."""

import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import pypto

TESTS = Path(__file__).resolve().parent
ROOT = TESTS.parent
PATIENCE = 120  # Seconds after which a process counts as hung.
PRELUDE = "import signal, sys, time\nfrom guest import *\n"

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc or Linux's limits")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork or Unix signals")


def environment(**variables):
    """Return this environment without our settings, and with a path that holds in any folder."""
    given = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    path = map(os.path.abspath, [Path(pypto.__file__).parents[1], TESTS, *given])
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYPTO_")}
    return {**inherited, "PYTHONPATH": os.pathsep.join(path), **variables}


def _succeed(command, variables, folder=None, timeout=None):
    with subprocess.Popen(
        list(map(str, command)),
        cwd=folder,
        env=environment(**variables),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            output, errors = process.communicate(timeout=timeout)
        except BaseException:
            if os.name == "posix":
                os.killpg(process.pid, signal.SIGKILL)  # Its children may be what hangs.
            process.kill()
            raise
    assert process.returncode == 0, output + errors
    return output, errors


def output_of(*command, folder):
    """Run a command that must succeed, and return what it prints."""
    return _succeed(command, {}, folder)[0]


def python(*arguments, **variables):
    """Run an interpreter that must succeed and write nothing to stderr, and return its output."""
    command = [sys.executable, "-Wignore:This process:DeprecationWarning", *arguments]
    output, errors = _succeed(command, variables, timeout=PATIENCE)
    assert errors == "", output + errors
    return output


def run(script, *arguments, **variables):
    """Run a script that has the names of `guest`, and in which Go has not started yet."""
    return python("-c", PRELUDE + textwrap.dedent(script), *arguments, **variables)


def soak(name, count):
    """Run a short form of one of scripts/soak.py's runs."""
    return python(ROOT / "scripts" / "soak.py", name, "--count", count)
