"""The problems that are measured."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Case:
    """A top-k problem. Equal cases have equal data, in every process and every run."""

    shape: tuple[int, ...]
    k: int
    dtype: str = "fp32"
    largest: bool = True
    pattern: str = "random"
    axis: int = -1
    title: str = ""
    layout: str = "contiguous"
    sorted: bool = True
    ragged: bool = False  # whether the rows have lengths of their own
    skewed: bool = False  # whether those have a Pareto distribution, and are mostly short
    inputs: int = 16  # that take turns if they are small, as a branch predictor could learn one

    @property
    def n(self) -> int:
        return self.shape[self.axis]

    @property
    def elements(self) -> int:
        return math.prod(self.shape)

    @property
    def description(self) -> str:
        words = ["x".join(map(str, self.shape)), f"k={self.k}", self.dtype]
        words += [] if self.largest else ["smallest"]
        words += [] if self.axis == -1 else [f"dim={self.axis}"]
        words += [] if self.sorted else ["unsorted"]
        words += [f"with {'skewed ' * self.skewed}lengths"] if self.ragged else []
        words += [] if self.layout == "contiguous" else [self.layout]
        words += [] if self.pattern == "random" else [self.pattern]
        return " ".join(words)

    @property
    def name(self) -> str:
        return self.title or self.description

    @property
    def is_32_bit(self) -> bool:
        return self.dtype.endswith("32")

    def rows_of(self, n: int, elements: int) -> Case:
        """Return a like case with rows of n, as many as make up about so many elements."""
        return replace(self, shape=(max(1, elements // n), n), title="")


_LOGITS = (64, 151_936)

NAMED = {
    case.title: case
    for case in (
        Case((1, 256), 8, title="tiny"),
        Case((65_536, 32), 4, title="small-rows"),
        Case((16_384, 256), 8, title="moe"),
        Case((4096, 1000), 5, title="classes"),
        Case((4096, 4096), 1, title="argmax"),
        Case((1, 151_936), 50, title="sample-1"),
        Case(_LOGITS, 50, title="sample-64"),
        Case((32, 131_072), 2048, title="indexer"),
        Case((64, 1_000_000), 100, largest=False, title="retrieval"),
        Case((1, 1 << 25), 1000, title="one-row"),
        Case((1024, 4096), 512, title="eighth"),
        Case((739, 4257), 4006, largest=False, title="near-sort"),
        Case(_LOGITS, 50, pattern="ascending", title="ascending"),
        Case(_LOGITS, 50, pattern="constant", title="constant"),
        Case((32, 131_072), 2048, pattern="clustered", title="clustered"),
        Case(_LOGITS, 50, "bf16", title="bf16"),
        Case((16_384, 256), 8, "fp16", title="fp16"),
        Case(_LOGITS, 50, "int8", title="int8"),
        Case((256, 32_768), 100, "int64", title="int64"),
    )
}

# It measures the cost of a call and hardly any selection, so it has a target of its own.
OVERHEAD_CASE = NAMED["tiny"]
# Few peers have kernels for the other widths, so a lead there says little.
HEADLINE_CASES = [case for case in NAMED.values() if case.is_32_bit and case != OVERHEAD_CASE]


def named(*titles: str) -> list[Case]:
    return [NAMED[title] for title in titles]
