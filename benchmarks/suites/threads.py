"""How the time depends on the tile shape and the number of threads."""

from __future__ import annotations

import time

from ..cases import NAMED, Case, named
from ..floor import READ
from ..harness import Harness
from ..ours import ONE_THREAD, RADIX, TOPK, with_tile
from ..report import Report, Row, at_least, at_most, micros, ratio

# The least tile that the rules allow, and one near the largest.
_TILES = {
    NAMED["tiny"]: (TOPK, [(1, 32), (1, 256)]),
    NAMED["small-rows"]: (TOPK, [(1, 32), (512, 32)]),
    NAMED["moe"]: (TOPK, [(1, 32), (64, 256)]),
    NAMED["classes"]: (RADIX, [(1, 1000), (4, 1024)]),
    NAMED["sample-1"]: (TOPK, [(1, 64), (1, 5600)]),
    NAMED["sample-64"]: (TOPK, [(1, 64), (8, 5600)]),
    NAMED["indexer"]: (TOPK, [(1, 2048), (4, 5600)]),
    NAMED["eighth"]: (RADIX, [(1, 4096)]),
    NAMED["fp16"]: (TOPK, [(1, 256), (32, 256)]),
}


def tiles(harness: Harness) -> Report:
    """Legal tile shapes against none."""
    rows: list[Row] = []
    changes: dict[str, float] = {}
    for case in harness.each(_TILES):
        plain, shapes = _TILES[case]
        contenders = [plain, *(with_tile(plain, shape) for shape in shapes)]
        untiled, *tiled = harness.race(case, contenders, seconds=1).values()
        for shape, seconds in zip(shapes, tiled, strict=True):
            changes[f"{case.name}, tile {shape}"] = 100 * abs(seconds / untiled - 1)
            rows.append(
                {
                    "Case": case.name + (", RADIX_SELECT" if plain is RADIX else ""),
                    "Tile": str(shape),
                    "No tile µs": micros(untiled),
                    "Tile µs": micros(seconds),
                    "Tile / none": ratio(seconds / untiled),
                }
            )
    return Report(rows, at_most("Change of time, in percent", 10, changes))


_THREADED = (
    *named("small-rows", "moe", "classes", "sample-64", "indexer", "eighth", "near-sort", "int64"),
    NAMED["one-row"],
    Case((1, 1 << 22), 10),
    Case((1, 1 << 22), 20_000),
    Case((1, 1 << 22), 1 << 19),
    Case((1, 1 << 22), 1 << 22),
    Case((3, 1 << 20), 50_000),
)
# This close to the read floor, memory sets the pace and more threads need not help.
_NEAR_FLOOR = 1.5


def run(harness: Harness) -> Report:
    """One thread against all, on batches and on single long rows."""
    rows: list[Row] = []
    gains: dict[str, float] = {}
    for case in harness.each(_THREADED):
        one, every, read = harness.race(case, (ONE_THREAD, TOPK, READ), seconds=0.7).values()
        if every > _NEAR_FLOOR * read:
            gains[case.name] = one / every
        rows.append(
            {
                "Case": case.name,
                "One thread µs": micros(one),
                "All threads µs": micros(every),
                "Gain": ratio(one / every),
                "All / read": ratio(every / read),
            }
        )
    idle = {"after the last case": harness.process_of(TOPK).run(_idle_cpu_percent)}
    verdicts = at_least(f"Gain, where all / read exceeds {_NEAR_FLOOR}", 1.6, gains)
    return Report(rows, verdicts + at_most("Idle use of a core, in percent", 1, idle))


def _idle_cpu_percent() -> float:
    start, seconds = time.process_time(), 1
    time.sleep(seconds)
    return 100 * (time.process_time() - start) / seconds
