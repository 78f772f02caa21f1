"""Long runs that look for hangs and leaks, on Linux. Each prints a figure, and fails on a bad one.

python scripts/soak.py                  all of them, in full
python scripts/soak.py forks --count 50
"""

import argparse
import contextlib
import os
import signal
import statistics
import subprocess
import sys
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import pypto

PATIENCE = 30  # Seconds after which a child counts as hung.
# Go's heap swings by about this much. A leak of malloc's smallest block shows in 100,000 calls.
ALLOWED_GROWTH = 2_000_000
# Enough calls for Go's collector to have run several times.
WARM_UP = 40_000

ROWS = np.random.default_rng(0).random((16, 65_536), np.float32)  # Enough for several threads.
BEST = np.argsort(-ROWS, kind="stable")[:, :8]
SMALL = ROWS[:2, :160].copy()


def answer_is_right() -> bool:
    return np.array_equal(pypto.topk(ROWS, 8).indices.numpy(), BEST)


def in_child(job: Callable[[], bool]) -> str:
    """Run a job in a forked child, and return "right", "hung" or "failed"."""
    sys.stdout.flush()
    if (pid := os.fork()) == 0:
        status = 1
        try:
            signal.alarm(PATIENCE)
            status = 0 if job() else 1
            sys.stdout.flush()
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(status)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    return {0: "right", -signal.SIGALRM: "hung"}.get(code, "failed")


@contextlib.contextmanager
def load(*jobs: Callable[[], bool]) -> Iterator[Counter[bool]]:
    """Repeat each job in a thread of its own, and count what they return."""
    stop, verdicts = threading.Event(), Counter[bool]()

    def repeat(job: Callable[[], bool]) -> None:
        try:
            while not stop.is_set():
                verdicts[job()] += 1
        except BaseException:
            verdicts[False] += 1
            raise

    threads = [threading.Thread(target=repeat, args=(job,)) for job in jobs]
    for thread in threads:
        thread.start()
    try:
        yield verdicts
    finally:
        stop.set()
        for thread in threads:
            thread.join()


def forks(count: int) -> bool:
    """Fork while one thread keeps Go's workers busy and another its collector."""

    def child() -> bool:
        alone = answer_is_right()
        pypto.set_num_threads(2)
        return alone and answer_is_right()

    pypto.set_num_threads(4)
    with load(answer_is_right, lambda: pypto.explain(ROWS, 8).row_tiles == 16) as parent:
        children = Counter(in_child(child) for _ in range(count))
    print(
        f"forks: {children['hung']} hung and {children['failed']} failed of {count:,}; "
        f"{parent[False]} wrong of the parent's {parent.total():,} calls meanwhile"
    )
    return children["right"] == count and parent[False] == 0 < parent[True]


def refused(error: type[Exception], call: Callable[[], object]) -> None:
    try:
        call()
    except error:
        return
    raise AssertionError(f"no {error.__name__}")


def mixed_calls() -> list[Callable[[], object]]:
    """Return results, refusals and plans."""
    doubles, small = SMALL.astype(np.float64), pypto.from_numpy(SMALL)
    window, plan = pypto.view(small, [2, 200], [0, 0]), pypto.explain(small, 4)
    tiled = pypto.options(vec_tile_shapes=(1, 32))
    return [
        lambda: pypto.topk(small, 4),
        lambda: pypto.topk(ROWS[:4], 100, algo=pypto.TopKAlgo.RADIX_SELECT),
        lambda: pypto.topk(window, 4),
        lambda: pypto.host.topk(doubles, 2, dim=0),
        lambda: refused(pypto.ParameterError, lambda: pypto.topk(small, 0)),
        lambda: refused(pypto.DTypeError, lambda: pypto.topk(doubles, 4)),
        lambda: refused(pypto.TileShapeError, tiled(lambda: pypto.topk(small, 33))),
        lambda: pypto.explain(small, 4),
        lambda: plan.nodes[1],
        plan.run,
    ]


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def memory(count: int, title: str = "memory") -> bool:
    """Compare the resident size before and after many calls."""
    calls = mixed_calls()

    def resident_during(total: int) -> list[int]:
        sizes = []
        for i in range(total):
            calls[i % len(calls)]()
            if i % 1000 == 0:
                signal.alarm(PATIENCE)
                sizes.append(resident_bytes())
        signal.alarm(0)
        return sizes

    # Peaks, because Go's heap is a sawtooth.
    before, after = max(resident_during(WARM_UP)), max(resident_during(count))
    print(f"{title}: {before / 1e6:.1f} MB, then {after / 1e6:.1f} MB over {count:,} calls")
    return after - before < ALLOWED_GROWTH


def child_memory(count: int) -> bool:
    """Do the same in a child whose parent has used Go."""
    return answer_is_right() and in_child(lambda: memory(count, "child-memory")) == "right"


def interrupt(count: int) -> bool:
    """Measure how long a call of 2^40 elements takes to notice Ctrl-C."""
    endless = np.broadcast_to(ROWS[0].repeat(16), (2**20, 2**20))
    delays, sent = [], []

    def press() -> None:
        sent.append(time.perf_counter())
        os.kill(os.getpid(), signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    for i in range(count):
        threading.Timer(0.2 + 0.1 * i / count, press).start()
        try:
            pypto.host.topk(endless, 1)
        except KeyboardInterrupt:
            delays.append(time.perf_counter() - sent[-1])
    signal.signal(signal.SIGINT, previous)
    print(f"interrupt: at worst {max(delays) * 1e3:.0f} ms of {count} tries")
    return len(delays) == count and max(delays) < 1 and answer_is_right()


_TIME_START = """
import os, time, ml_dtypes, numpy
def timed(job):
    start = time.perf_counter()
    job()
    print((time.perf_counter() - start) * 1e3, flush=True)
timed(lambda: __import__("pypto"))
import pypto
first_call = lambda: pypto.topk(numpy.zeros(8, "f"), 1)
timed(first_call)
os.wait() if os.fork() else timed(first_call)
"""


def start(count: int) -> bool:
    """Time the import, once NumPy and ml_dtypes are in, and the first call."""
    command = [sys.executable, "-c", _TIME_START]
    runs = [map(float, subprocess.check_output(command).split()) for _ in range(count)]
    importing, first, forked = map(statistics.median, zip(*runs, strict=True))
    print(
        f"start: import {importing:.1f} ms, first call {first:.1f} ms, "
        f"first call after a fork {forked:.1f} ms (medians of {count})"
    )
    return bool(importing <= 50)


RUNS: dict[str, tuple[Callable[[int], bool], int]] = {
    "start": (start, 15),
    "interrupt": (interrupt, 20),
    "memory": (memory, 1_000_000),
    "child-memory": (child_memory, 100_000),
    "forks": (forks, 5_000),
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("run", nargs="?", choices=RUNS)
    parser.add_argument("--count", type=int, help="calls, forks or tries, in place of the default")
    arguments = parser.parse_args()
    chosen = {name: run for name, run in RUNS.items() if arguments.run in (None, name)}
    failed = [name for name, (run, full) in chosen.items() if not run(arguments.count or full)]
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
