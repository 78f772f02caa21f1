"""What a job says of its operator, in terms that need no torch."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from ..._core.enums import DataType

Results: TypeAlias = Sequence[tuple[Sequence[int], DataType]]


@dataclass(frozen=True)
class Declaration:
    """The arguments of `operator`, and the function that it decorates."""

    schema: str
    kernel: Callable[..., Any]
    results: Callable[..., Results]
    rows: Sequence[str]
    batch: Callable[..., Any] | None
    returns: type | None


DECLARED: list[Declaration] = []


def parse(schema: str) -> tuple[str, tuple[tuple[int, str], ...]]:
    """Return an operator's name, and the place and the name of each of its tensors."""
    name, parameters, *_ = re.split(r"[()]", schema)
    words = enumerate(parameter.split() for parameter in parameters.split(","))
    return name, tuple((place, word) for place, (kind, word) in words if kind.startswith("Tensor"))
