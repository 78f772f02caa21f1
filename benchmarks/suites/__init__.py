"""The suites. Each measures with a harness and reports against its targets."""

from collections.abc import Callable

from ..harness import Harness
from ..report import Report
from . import default, host, memory, patterns, settings, sizes

SUITES: dict[str, Callable[[Harness], Report]] = {
    "default": default.against_peers,
    "patterns": patterns.against_random,
    "sweep": sizes.sweep,
    "tiles": settings.tiles,
    "threads": settings.threads,
    "scaling": sizes.scaling,
    "memory": memory.large_inputs,
    "host": host.in_memory,
    "dask": host.on_dask,
}
