"""The instructions that merge sorted queues."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._core import arguments
from .._core.arrays import Array, vector
from .._core.dynamo import opaque
from .._core.errors import ParameterError
from .._core.native import go
from ._operands import PROPOSAL_WIDTH, instance, record_dtype, records, run, source


@dataclass(frozen=True)
class MrgSort4Info:
    """A merge: four queue lengths, and with `valid_bit` 3, 7 or 15 how many queues take part."""

    element_lengths: Sequence[int]
    if_exhausted_suspension: bool = False
    valid_bit: int = 15
    repeat_times: int = 1


class MergeResult(NamedTuple):
    """The merged records, and how many of them one repeat took from each queue."""

    dst: Array
    consumed: tuple[int, int, int, int]


@opaque
def mrg_sort4(queues: Sequence[Array] | Array, info: MrgSort4Info) -> MergeResult:
    """Merge sorted queues of proposals. Equal scores keep their order, queue by queue.

    `queues` is a list of two to four arrays, or one array that holds the queues back to back.
    """
    flat, consumed = _merge(_operands(queues, source), info, proposals=True)
    return MergeResult(flat.reshape(-1, PROPOSAL_WIDTH), consumed)


@opaque
def mrg_sort(queues: Sequence[Array] | Array, info: MrgSort4Info) -> MergeResult:
    """Merge sorted queues of `sort32`'s records, as `mrg_sort4` merges proposals."""
    flat, consumed = _merge(_operands(queues, records), info, proposals=False)
    return MergeResult(flat.view(record_dtype(flat.dtype)), consumed)


def _operands(queues: object, convert: Callable[[str, object], Array]) -> list[Array]:
    if isinstance(queues, np.ndarray):
        return [convert("queues", queues)]
    if not isinstance(queues, Sequence) or isinstance(queues, str | bytes):
        raise TypeError(
            f"queues must be a list of arrays or one array, not {arguments.described(queues)}"
        )
    if not 2 <= len(queues) <= 4:
        raise ParameterError(
            f"queues is a list of {len(queues)}; list two to four queues, "
            "or pass one array that holds them back to back"
        )
    return [convert(f"queues[{i}]", queue) for i, queue in enumerate(queues)]


def _merge(queues: list[Array], info: MrgSort4Info, proposals: bool) -> MergeResult:
    lengths: object = instance("info", info, MrgSort4Info).element_lengths
    if isinstance(lengths, np.ndarray):
        lengths = lengths.tolist()
    consumed = np.zeros(4, np.int64)
    flat = run(
        go.AscendcMerge,
        queues[0].dtype,
        proposals,
        *[*queues, None, None, None][:4],
        vector(arguments.integers("element_lengths", lengths)),
        arguments.boolean("if_exhausted_suspension", info.if_exhausted_suspension),
        arguments.integer("valid_bit", info.valid_bit),
        arguments.integer("repeat_times", info.repeat_times),
        consumed,
    )
    first, second, third, fourth = consumed.tolist()
    return MergeResult(flat, (first, second, third, fourth))
