"""Tiles.

The least tile shape that the rules allow, and one near the largest, against none.
"""

from __future__ import annotations

from ..cases import NAMED
from ..harness import Harness
from ..ours import RADIX, TOPK, with_tile
from ..report import Report, Row, at_most, micros, ratio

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


def run(harness: Harness) -> Report:
    rows: list[Row] = []
    changes: dict[str, float] = {}
    for case in harness.each(_TILES):
        plain, shapes = _TILES[case]
        contenders = [plain, *(with_tile(plain, shape) for shape in shapes)]
        untiled, *tiled = harness.race(case, contenders, seconds=0.15).values()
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
