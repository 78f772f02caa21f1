"""All that differs by operating system: forks, open files, and what Go needs as it starts."""

import contextlib
import ctypes
import mmap
import os
import re
import sys
from collections.abc import Callable, Iterator

if sys.platform != "win32":
    import resource

# What a Go runtime maps as it starts, nearly all of it never touched, with our reserve for it.
_MAPPINGS = (
    (1536, False, "address space", "`ulimit -v` or RLIMIT_AS"),
    (112, True, "data", "`ulimit -d` or RLIMIT_DATA"),
)
# Two for the cgroup's CPU limit, beside a file that is being read.
_DESCRIPTORS = 3
_CLOSE_ON_EXEC = 1  # MFD_CLOEXEC
_OPENMP_BINDINGS = ("OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY")


def after_fork(renew: Callable[[], object]) -> None:
    """Have each forked child call the function first."""
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=renew)


def hold_open(path: str) -> int | None:
    """Return a descriptor that outlasts an upgrade, or None where it would block the upgrade."""
    return None if sys.platform == "win32" else os.open(path, os.O_RDONLY)


def memory_file(name: str) -> int:
    """Return the descriptor of a new file in memory, or raise OSError."""
    # Not os.memfd_create, which a Python built for an old glibc lacks, as conda's does.
    create = getattr(ctypes.CDLL(None), "memfd_create", None) if sys.platform == "linux" else None
    if create is None or (descriptor := create(name.encode(), _CLOSE_ON_EXEC)) < 0:
        raise OSError("no memory file can be made")
    return int(descriptor)


def allows_second_runtime() -> bool:
    """Report whether a forked child may start Go again. On an Intel Mac, both share one slot."""
    return sys.platform != "darwin" or os.uname().machine != "x86_64"


@contextlib.contextmanager
def room_to_start() -> Iterator[None]:
    """Check for what Go needs, since it ends a process that lacks it, and lend it the rest."""
    with contextlib.ExitStack() as loans:
        if sys.platform == "linux":
            _require_memory()
            loans.enter_context(_process_cpus())
        if sys.platform != "win32":
            loans.enter_context(_free_descriptors())
        yield


def _require_memory() -> None:
    for mebibytes, writable, kind, limit in _MAPPINGS:
        protection = mmap.PROT_READ | mmap.PROT_WRITE if writable else 0
        try:
            mmap.mmap(-1, mebibytes << 20, flags=mmap.MAP_PRIVATE, prot=protection).close()
        except OSError as error:
            raise MemoryError(
                f"the engine maps {mebibytes} MiB of {kind} to start, though it uses little "
                f"memory ({error}); raise the limit of {limit} by that much"
            ) from None


@contextlib.contextmanager
def _free_descriptors() -> Iterator[None]:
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
def _process_cpus() -> Iterator[None]:
    """Unpin this thread, from which Go counts its cores and Go's threads inherit theirs."""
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
