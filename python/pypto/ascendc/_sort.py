"""The instructions that build and sort region proposals and records."""

from .._core import arguments
from .._core.arrays import Array
from .._core.dynamo import opaque
from .._core.native import go
from ._operands import PROPOSAL_WIDTH, record_dtype, run, run_into, source


@opaque
def proposal_concat(src: Array, repeat: int, mode: int, *, dst: Array | None = None) -> Array:
    """Write 16 values for each repeat into the field `mode` (0 to 5; 4 is the score) of proposals.

    The other fields of `dst` are kept. Without it they are zero, in a new `(16 * repeat, 8)` array.
    """
    values = source("src", src)
    operands = (values, arguments.integer("repeat", repeat), arguments.integer("mode", mode))
    if dst is not None:
        return run_into(go.AscendcProposalConcat, dst, src, *operands)
    return run(go.AscendcProposalConcat, values.dtype, *operands).reshape(-1, PROPOSAL_WIDTH)


@opaque
def proposal_extract(src: Array, repeat: int, mode: int) -> Array:
    """Return the field `mode` (0 to 5) of 16 proposals for each repeat."""
    proposals = source("src", src)
    numbers = arguments.integer("repeat", repeat), arguments.integer("mode", mode)
    return run(go.AscendcProposalExtract, proposals.dtype, proposals, *numbers)


@opaque
def rp_sort16(src: Array, repeat: int) -> Array:
    """Return 16 proposals for each repeat, each 16 sorted by score: descending and stable."""
    proposals = source("src", src)
    flat = run(go.AscendcRpSort16, proposals.dtype, proposals, arguments.integer("repeat", repeat))
    return flat.reshape(-1, PROPOSAL_WIDTH)


@opaque
def sort32(src: Array, index: Array, repeat: int) -> Array:
    """Return 32 records for each repeat, each 32 sorted by score: descending and stable.

    A record is 8 bytes, with the fields `score` at offset 0 and `index` (uint32) at offset 4.
    """
    scores, labels = source("src", src), source("index", index)
    flat = run(go.AscendcSort32, scores.dtype, scores, labels, arguments.integer("repeat", repeat))
    return flat.view(record_dtype(flat.dtype))
