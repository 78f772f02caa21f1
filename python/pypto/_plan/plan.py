"""`explain`: the operator graph of a call, as Go lowers it."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from typing import Any, overload

import numpy as np

from .._core import arguments, arrays, settings
from .._core.arrays import Array, vector
from .._core.dynamo import opaque
from .._core.enums import DataType, TopKAlgo
from .._core.errors import TileCapacityWarning, warn
from .._core.native import go
from .._ops import topk
from .._ops.operands import output
from .._ops.topk import Request
from .._tensor import Tensor, TensorLike, TopKResult, shape_of, valid_part, zeros
from . import pictures
from .outline import (
    MOST_NODES_SHOWN,
    Box,
    Node,
    Outline,
    counted,
    input_box,
    node_boxes,
    quoted,
    stage_boxes,
)


class _Nodes(Sequence[Node]):
    """The nodes in the order they run, each worked out when it is asked for."""

    def __init__(self, request: Request, count: int) -> None:
        self._request = request
        self._numbers = range(count)

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, key: int) -> Node: ...
    @overload
    def __getitem__(self, key: slice) -> list[Node]: ...
    def __getitem__(self, key: int | slice) -> Node | list[Node]:
        if isinstance(key, slice):
            return [self[number] for number in self._numbers[key]]
        number, count = arguments.integer("a node's number", key), len(self)
        if not -count <= number < count:
            raise IndexError(f"there is no node {number}; use 0 to {count - 1}")
        node = json.loads(go.PlanNode(*self._request.for_go(), number % count))
        shapes = [made["Shape"] for made in node["Outputs"]]
        dtypes = [DataType(made["DType"]) for made in node["Outputs"]]
        return Node(node["Op"], node["Inputs"] or [], shapes, dtypes, node["Attributes"])

    def __repr__(self) -> str:
        return f"<{len(self)} nodes>"


class Plan:
    """The graph that one tile of rows is lowered to. `explain` makes it."""

    __module__ = "pypto"

    def __init__(self, tensor: Tensor, request: Request) -> None:
        self._tensor = tensor
        self._request = request
        self._outline = json.loads(go.DescribePlan(*request.for_go()))

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Lower the call afresh, as the outline of an older release lacks entries."""
        Plan.__init__(self, state["_tensor"], state["_request"])

    @property
    def op_counts(self) -> dict[str, int]:
        """The number of nodes of each opcode, for one tile of rows."""
        counts: dict[str, int] = {}
        for stage in self._outline["Stages"]:
            counts[stage["Op"]] = counts.get(stage["Op"], 0) + stage["Count"]
        return counts

    @property
    def nodes(self) -> Sequence[Node]:
        """That tile's nodes, lazily, in the order they run."""
        return _Nodes(self._request, sum(self.op_counts.values()))

    @property
    def row_tiles(self) -> int:
        """The number of tiles of rows."""
        return int(self._outline["RowTiles"])

    @property
    def temp_bytes(self) -> int:
        """The temporary bytes of one tile in the unified buffer."""
        return int(self._outline["Use"]["Temp"])

    @property
    def ub_bytes(self) -> int:
        """The size of the target's unified buffer."""
        return int(self._outline["UBBytes"])

    @property
    def fits(self) -> bool:
        """Whether one tile's input, outputs and temporaries leave room in the unified buffer."""
        return bool(self._outline["Fits"])

    @opaque
    def run(self) -> TopKResult:
        """Run the graph node by node on the input's present data. The result equals `topk`'s."""
        request = self._request
        shape, valid = ((*s[:-1], request.k) for s in (shape_of(self._tensor), request.input.shape))
        result = TopKResult(*(output(shape, valid, t) for t in (request.dtype, DataType.DT_INT32)))
        go.RunPlan(*request.for_go(), *map(valid_part, result))
        return result

    @opaque
    def trace(self, row_tile: int = 0) -> list[list[Array]]:
        """Return the outputs of each node for one tile of rows, in the order of `nodes`.

        A list of records is float32 pairs: a value, then its index as uint32 bits.
        """
        row_tile = arguments.integer("row_tile", row_tile)
        nodes, starts = list(self.nodes), [0]
        for node in nodes:
            for shape, dtype in zip(node.output_shapes, node.output_dtypes, strict=True):
                size = math.prod(shape) * arrays.NUMPY_DTYPES[dtype].itemsize
                starts.append(starts[-1] + -(-size // 8) * 8)
        buffer, places = zeros([starts.pop()], DataType.DT_UINT8), iter(starts)
        go.TracePlan(*self._request.for_go(), row_tile, buffer, vector(starts))
        return [
            [
                np.ndarray(shape, arrays.NUMPY_DTYPES[dtype], buffer, next(places))
                for shape, dtype in zip(node.output_shapes, node.output_dtypes, strict=True)
            ]
            for node in nodes
        ]

    def to_dot(self) -> str:
        """Return the graph in Graphviz's DOT language. A large one is given by stage."""
        return pictures.dot(self._shown())

    def _repr_svg_(self) -> str:
        return pictures.svg(self._shown())

    def __repr__(self) -> str:
        return self._shown().text()

    def _shown(self) -> Outline:
        use = {name.lower(): size for name, size in self._outline["Use"].items()}
        host = f"On the host, topk {self._outline['Host']}."
        return Outline(self._heading(), self._boxes(), use, self.ub_bytes, self.fits, host)

    def _heading(self) -> list[str]:
        tensor, request = self._tensor, self._request
        target, _, *set_tile = request.settings  # As they were when the plan was made.
        name = f" {quoted(tensor.name)}" if tensor.name else ""
        shape, valid_shape = list(shape_of(tensor)), list(request.input.shape)
        valid = f" (valid {valid_shape})" if valid_shape != shape else ""
        tile = "Tile" if set_tile else "No tile is set; assuming"
        return [
            f"OP_TOPK of{name} {tensor.dtype.name} {shape}{valid}: {request.k:,} "
            f"{'largest' if request.largest else 'smallest'}, {request.algo.name} on DAV_{target}",
            f"{tile} {self._outline['Tile']}: {counted(self.row_tiles, 'row tile')} "
            f"of {counted(len(self.nodes), 'node')}",
        ]

    def _boxes(self) -> list[Box]:
        nodes = self.nodes
        *rows, width = nodes[0].output_shapes[0]
        source = input_box(self._tensor.dtype, [*rows, shape_of(self._tensor)[-1]])
        if len(nodes) <= MOST_NODES_SHOWN:
            return [source, *node_boxes(nodes)]
        stages = [(stage["Op"], stage["Count"]) for stage in self._outline["Stages"]]
        return [source, *stage_boxes(stages, chunk=width // 2)]  # Two numbers make a record.


@opaque
def explain(
    input: TensorLike,
    k: int,
    dim: int | None = None,
    largest: bool = True,
    algo: TopKAlgo = TopKAlgo.MERGE_SORT,
) -> Plan:
    """Apply `topk`'s checks and return its plan, without reading any data."""
    kept = arrays.from_torch(input) if arrays.is_torch(input) else input  # `run` reads it later.
    tensor = topk.as_operand(kept, k, dim, largest, algo)
    plan = Plan(tensor, topk.request(tensor, k, dim, largest, algo))
    if warning := plan._outline["Warning"]:
        warn(TileCapacityWarning(warning))
    return plan


@opaque
def suggest_tile_shapes(
    shape: Sequence[int], dtype: DataType, k: int, algo: TopKAlgo = TopKAlgo.MERGE_SORT
) -> list[int]:
    """Return a legal tile that fills as much of the target's unified buffer as it can.

    Raises TileShapeError, with the reason, if there is none.
    """
    tile = go.SuggestTile(
        vector(arguments.integers("shape", shape)),
        arguments.member("dtype", dtype, DataType),
        arguments.integer("k", k),
        arguments.member("algo", algo, TopKAlgo),
        settings.current().target,
    )
    return list(json.loads(tile))
