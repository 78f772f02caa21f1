"""Times a program with stock code and with pypto."""

import time
from collections.abc import Callable, Mapping
from statistics import median


def compare(programs: Mapping[str, Callable[[], object]], rounds: int) -> None:
    """Print each program's median time, and its speed-up over the first. They take turns."""
    times: dict[str, list[float]] = {name: [] for name in programs}
    for _ in range(rounds):
        for name, program in programs.items():
            start = time.perf_counter()
            program()
            times[name].append(time.perf_counter() - start)
    medians = {name: median(samples) for name, samples in times.items()}
    stock = next(iter(medians.values()))
    for name, seconds in medians.items():
        print(f"  {name:<28}{seconds * 1e3:9.2f} ms{stock / seconds:7.2f}x")
