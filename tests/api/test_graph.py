"""What explain says of the operator graph."""

import numpy as np
import pytest
from oracle import RADIX, stable_indices

import pypto


@pytest.mark.parametrize(
    ("n", "chunks", "merges"), [(1, 1, 1), (32, 1, 1), (33, 2, 3), (160, 5, 7), (544, 17, 23)]
)
def test_op_counts(n, chunks, merges):
    pypto.set_vec_tile_shapes(1, 20)  # Chunks are rounded up to 32.
    plan = pypto.explain(pypto.Tensor([2, n]), 1)
    assert plan.op_counts == {"OP_BITSORT": chunks, "OP_TILEDMRGSORT": merges, "OP_EXTRACT": 2}
    assert plan.row_tiles == 2
    opcodes = [node.opcode for node in plan.nodes]
    assert {opcode: opcodes.count(opcode) for opcode in opcodes} == plan.op_counts
    assert [node.attributes["mask_mode"] for node in plan.nodes[-2:]] == [0, 1]


def test_radix_is_one_node():
    pypto.set_vec_tile_shapes(2, 2, 128)
    x = np.random.default_rng(0).integers(-99, 99, (3, 5, 100), np.int16)
    plan = pypto.explain(x, 4, algo=RADIX)
    assert (plan.op_counts, plan.row_tiles) == ({"OP_RADIX_SELECT": 1}, 6)
    [[values, indices]] = plan.trace(2)  # Rows 0 and 1, by row 4 and one beyond the input.
    np.testing.assert_array_equal(indices[:, 0], stable_indices(x[:2, 4], 4, True))
    assert values.shape == (2, 2, 4) and not values[:, 1].any()


def test_the_largest_graph_is_lazy():
    pypto.set_vec_tile_shapes(32)
    plan = pypto.explain(np.broadcast_to(np.float32(0), 2**31 - 1), 8)
    assert plan.op_counts["OP_BITSORT"] == 2**26
    assert len(plan.nodes[-3].inputs) == 4 and plan.nodes[-1].output_shapes == [[8]]


@pytest.mark.parametrize("largest", [True, False])
def test_a_trace_holds_each_nodes_records(largest):
    pypto.set_vec_tile_shapes(2, 64)
    x = np.random.default_rng(1).integers(0, 50, (4, 300)).astype(np.float32)
    plan, tile, columns = pypto.explain(x, 9, largest=largest), x[2:], []
    trace = plan.trace(1)
    for node, [output] in zip(plan.nodes[:-2], trace, strict=False):
        assert [list(output.shape)] == node.output_shapes
        if node.opcode == "OP_BITSORT":
            first = node.attributes["offset"]
            columns.append((first, min(first + 64, 300)))
            runs = range(*columns[-1], 32)
            want = np.hstack([r + stable_indices(tile[:, r : r + 32], 32, largest) for r in runs])
        else:
            first, end = columns[node.inputs[0]][0], columns[node.inputs[-1]][1]
            columns.append((first, end))
            want = first + stable_indices(tile[:, first:end], 9, largest)
        np.testing.assert_array_equal(output[:, 1::2].view(np.uint32), want)
        np.testing.assert_array_equal(output[:, ::2], np.take_along_axis(tile, want, -1))
    for [output], whole in zip(trace[-2:], pypto.topk(x, 9, largest=largest), strict=True):
        np.testing.assert_array_equal(output, whole[2:])
    for row_tile in (-1, 2):
        with pytest.raises(pypto.ParameterError, match="0 to 1"):
            plan.trace(row_tile)
