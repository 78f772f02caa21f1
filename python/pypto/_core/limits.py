"""What Go needs as it starts: memory, descriptors and CPUs. It ends a process that lacks them."""

import contextlib
import ctypes
import mmap
import os
import re
import resource
import sys
from collections.abc import Iterator

# What a Go runtime maps as it starts, nearly all of it never touched, with our reserve for it.
_MAPPINGS = (
    (1536, 0, "address space", "`ulimit -v` or RLIMIT_AS"),
    (112, mmap.PROT_READ | mmap.PROT_WRITE, "data", "`ulimit -d` or RLIMIT_DATA"),
)
# Two for the cgroup's CPU limit and two for the poller, beside a file that is being read.
_DESCRIPTORS = 5
_OPENMP_BINDINGS = ("OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY")


def require_memory() -> None:
    """Raise MemoryError unless Go's mappings fit."""
    for mebibytes, protection, kind, limit in _MAPPINGS:
        try:
            mmap.mmap(-1, mebibytes << 20, flags=mmap.MAP_PRIVATE, prot=protection).close()
        except OSError as error:
            raise MemoryError(
                f"the engine maps {mebibytes} MiB of {kind} to start, though it uses little "
                f"memory ({error}); raise the limit of {limit} by that much"
            ) from None


@contextlib.contextmanager
def free_descriptors() -> Iterator[None]:
    """Lend Go its descriptors above the soft limit, which it would otherwise raise for good."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    try:
        # More than a few, since an ancestor's runtime may hold the first ones.
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(soft + 1024, hard)), hard))
        _require_descriptors()
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


def _require_descriptors() -> None:
    try:
        with contextlib.ExitStack() as files:
            for _ in range(_DESCRIPTORS):
                files.callback(os.close, os.open(os.devnull, os.O_RDONLY))
    except OSError as error:
        raise OSError(
            error.errno,
            f"the engine needs {_DESCRIPTORS} file descriptors to start ({error.strerror}); "
            "close some files, or raise `ulimit -n`",
        ) from None


@contextlib.contextmanager
def process_cpus() -> Iterator[None]:
    """Unpin this thread, from which Go counts its cores and Go's threads inherit theirs."""
    if sys.platform != "linux":
        yield
        return
    own = os.sched_getaffinity(0)
    cpus = own | os.sched_getaffinity(os.getpid()) | _openmp_places()
    if cpus == own:  # A sandbox may forbid the call.
        yield
        return
    try:
        os.sched_setaffinity(0, cpus)
        yield
    finally:
        os.sched_setaffinity(0, own)


def _openmp_places() -> set[int]:
    """Return the CPUs that OpenMP found, if it has been told to pin the main thread to one."""
    if not any(name in os.environ for name in _OPENMP_BINDINGS):
        return set()
    cpus: set[int] = set()
    with contextlib.suppress(OSError), open("/proc/self/maps", errors="surrogateescape") as maps:
        for path in set(re.findall(r"(?m)/.*/lib[gi]?omp5?[-.][^/\s]*$", maps.read())):
            cpus.update(_places_of(ctypes.CDLL(path, os.RTLD_NOLOAD)))
    return cpus


def _places_of(openmp: ctypes.CDLL) -> Iterator[int]:
    if not hasattr(openmp, "omp_get_num_places"):  # Before OpenMP 4.5.
        return
    for place in range(openmp.omp_get_num_places()):
        cpus = (ctypes.c_int * openmp.omp_get_place_num_procs(place))()
        openmp.omp_get_place_proc_ids(place, cpus)
        yield from cpus
