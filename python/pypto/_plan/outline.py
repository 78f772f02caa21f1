"""What a plan shows of itself, and its form as text. `_pictures` draws the same."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .._core.enums import DataType

# The graph of six chunks, which is as wide as a page. Larger ones are shown by stage.
MOST_NODES_SHOWN = 17
_LONGEST_NAME = 80


class Node(NamedTuple):
    """One operator. `inputs` are numbers of earlier nodes; with none, it reads the input tile."""

    opcode: str
    inputs: list[int]
    output_shapes: list[list[int]]
    output_dtypes: list[DataType]
    attributes: dict[str, int]


Node.__module__ = "pypto._plan"  # As stored pickles name it.


class Box(NamedTuple):
    """The input, a node or a stage. `inputs` are places of earlier boxes in the same list."""

    opcode: str
    title: str
    details: list[str]
    inputs: list[int]


class Outline(NamedTuple):
    """Everything that is shown. Any of its strings may hold a user's name."""

    heading: list[str]
    boxes: list[Box]
    use: dict[str, int]
    ub_bytes: int
    fits: bool
    host: str

    def budget(self) -> str:
        """Return a sentence that sets the bytes in use against the unified buffer."""
        total = sum(self.use.values())
        parts = " + ".join(f"{name} {size:,}" for name, size in self.use.items())
        share = f"{total / self.ub_bytes:,.1%}"
        if not self.fits:
            share += ", does not fit"
        return f"UB: {parts} = {total:,} of {self.ub_bytes:,} bytes ({share})"

    def text(self) -> str:
        """Return the outline with a line for each box."""
        is_chain = all(box.inputs == [place] for place, box in enumerate(self.boxes[1:]))
        titles = _aligned([box.title for box in self.boxes])
        sources = _aligned(["" if is_chain else _sources(box) for box in self.boxes])
        graph = [
            f"  {title}{source}  {'; '.join(box.details)}"
            for title, source, box in zip(titles, sources, self.boxes, strict=True)
        ]
        return "\n".join([*self.heading, *graph, self.budget(), self.host])


def _aligned(column: list[str]) -> list[str]:
    width = max(map(len, column))
    return [cell.ljust(width) for cell in column]


def _sources(box: Box) -> str:
    names = ", ".join(str(place - 1) if place else "input" for place in box.inputs)
    return names and f"  <- {names}"


def quoted(name: str) -> str:
    """Return a user's name, shortened, and with no character that XML or a terminal minds."""
    return repr(name if len(name) <= _LONGEST_NAME else name[:_LONGEST_NAME] + "...")


def counted(count: int, noun: str) -> str:
    """Return a count with its noun."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _typed(dtype: DataType, shape: list[int]) -> str:
    return f"{dtype.name.removeprefix('DT_')} {shape}"


def input_box(dtype: DataType, shape: list[int]) -> Box:
    """Return the box of one tile of rows, which comes first."""
    return Box("input", "input", [_typed(dtype, shape)], [])


def node_boxes(nodes: Sequence[Node]) -> list[Box]:
    """Return a box for each node, to follow the input's box."""
    return [
        Box(
            node.opcode,
            f"{number}: {node.opcode}",
            [
                ", ".join(map(_typed, node.output_dtypes, node.output_shapes)),
                " ".join(f"{key}={value}" for key, value in node.attributes.items()),
            ],
            [earlier + 1 for earlier in node.inputs] or [0],
        )
        for number, node in enumerate(nodes)
    ]


def stage_boxes(stages: Sequence[tuple[str, int]], chunk: int) -> list[Box]:
    """Return a box for each stage of a merge sort, to follow the input's box."""
    jobs = [
        f"sort runs of 32 in each chunk of {chunk:,}",
        "merge the runs of each chunk, keep k",
        *(f"level {level}: merge up to 4 lists, keep k" for level in range(1, len(stages) - 2)),
        "take the values and the indices",
    ]
    return [
        Box(opcode, f"{count:,} x {opcode}", [job], [place])
        for place, ((opcode, count), job) in enumerate(zip(stages, jobs, strict=True))
    ]
