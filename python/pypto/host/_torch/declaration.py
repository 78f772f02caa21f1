"""What a job says of its operator, in terms that need no torch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from .._job import Results


class Declaration:
    """The arguments of `operator`, and the function that it decorates."""

    def __init__(
        self,
        schema: str,
        kernel: Callable[..., Any],
        results: Callable[..., Results],
        rows: Sequence[str],
        batch: Callable[..., Any] | None,
        returns: type | None,
    ) -> None:
        self.schema, self.kernel, self.results = schema, kernel, results
        self.rows, self.batch, self.returns = rows, batch, returns
        self.name, _, parameters = schema.partition(")")[0].partition("(")
        words = enumerate(map(str.split, parameters.split(",")))
        # The place and the name of each tensor.
        self.tensors = tuple((i, word) for i, (kind, word) in words if kind.startswith("Tensor"))


DECLARED: list[Declaration] = []
