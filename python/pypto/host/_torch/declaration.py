"""What a job says of its operator, in terms that need no torch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .._job import Results


class Declaration(NamedTuple):
    """The arguments of `operator`, and the function that it decorates."""

    name: str
    tensors: Sequence[tuple[int, str]]  # The place and the name of each.
    schema: str
    kernel: Callable[..., Any]
    results: Callable[..., Results]
    rows: Sequence[str]
    batch: Callable[..., Any] | None
    returns: type | None


DECLARED: list[Declaration] = []
