"""What the scripts of `processes.run` share. It does not import pytest, so that they start fast."""

import contextlib
import os
import threading
import traceback
from pathlib import Path

import numpy as np

import pypto

with contextlib.suppress(ImportError):  # Windows has none.
    import resource

MIB = 1 << 20
_ROWS = np.random.default_rng(0).random((8, 40_000), np.float32)  # Enough for several threads.
_ORDER = np.argsort(-_ROWS, kind="stable")


def check(k=8):
    """Make a call, assert that its answer is right, and return it."""
    result = pypto.topk(_ROWS, k)
    assert np.array_equal(result.indices.numpy(), _ORDER[:, :k])
    assert np.array_equal(result.values.numpy(), np.take_along_axis(_ROWS, _ORDER[:, :k], 1))
    return result


def endless():
    """Return an input that takes little memory and hours to select from."""
    return np.broadcast_to(np.arange(2**22, dtype=np.float32), (2**23, 2**22))


def in_background(job):
    """Repeat a job for ever in a daemon thread, and return when it has run once."""
    ran = threading.Event()

    def repeat():
        while True:
            job()
            ran.set()

    threading.Thread(target=repeat, daemon=True).start()
    ran.wait()


def in_child(job):
    """Run a job in a forked child, which must succeed."""
    if (pid := os.fork()) == 0:
        try:
            job()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    assert os.waitpid(pid, 0)[1] == 0


@contextlib.contextmanager
def raises(kind, words=""):
    try:
        yield
    except kind as error:
        assert words in str(error), error
    else:
        raise AssertionError(f"no {kind.__name__}")


def status(field):
    """Return a number that the kernel reports of this process."""
    return int(Path("/proc/self/status").read_text().split(f"\n{field}:")[1].split()[0])


@contextlib.contextmanager
def limited(kind, soft):
    before = resource.getrlimit(kind)
    resource.setrlimit(kind, (soft, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(kind, before)


def capped(mebibytes, kind=None):
    """Let the address space, or the data, grow by no more than this."""
    kind = resource.RLIMIT_AS if kind is None else kind
    size = status("VmSize" if kind == resource.RLIMIT_AS else "VmData") * 1024
    return limited(kind, size + mebibytes * MIB)
