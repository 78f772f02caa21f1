import io

import numpy as np
import pytest
from search_cases import assert_same, oracle, vectors

from pypto import DTypeError, ParameterError, host

QUERIES, ITEMS, BIAS = vectors(1, 12, 16), vectors(2, 2000, 16), vectors(3, 1, 2000)[0]
ALLOWED, EXCLUDE = BIAS > -2, (np.arange(2), oracle(QUERIES, ITEMS, 1, bias=BIAS)[1][:2, 0])


@pytest.fixture
def operands(torch):
    return tuple(map(torch.tensor, (QUERIES, ITEMS, BIAS, ALLOWED, *EXCLUDE)))


def program(queries, items, bias, allowed, rows, ids):
    return host.search(queries, items, 5, bias=bias, allowed=allowed, exclude=(rows, ids))


def wanted(count=12):
    return oracle(QUERIES[:count], ITEMS, 5, "dot", BIAS, ALLOWED, EXCLUDE)


def test_results_follow_the_queries_and_carry_no_gradient(torch, operands):
    queries, items = (x.bfloat16().requires_grad_() for x in operands[:2])
    for found in host.search(queries, items, 5), host.Index(items, copy=False).search(queries, 5):
        assert found.values.dtype == torch.float32 and not found.values.requires_grad
        assert_same(found, oracle(QUERIES, ITEMS, 5))
    assert type(host.search(QUERIES, items, 5).values) is np.ndarray
    assert type(host.Index(items).search(queries, 5).indices) is torch.Tensor


def test_flushed_subnormals_change_nothing(torch):
    queries, items = QUERIES * np.float32(2**-5), ITEMS * np.float32(2**-130)
    expected = oracle(queries, items, 5)
    torch.set_flush_denormal(True)
    try:
        found = host.Index(items).search(queries, 5)
    finally:
        torch.set_flush_denormal(False)
    assert_same(found, expected)


@pytest.mark.parametrize("dynamic", [False, True])
def test_it_compiles_whole(torch, operands, dynamic):
    compiled = torch.compile(program, fullgraph=True, dynamic=dynamic, backend="aot_eager")
    assert_same(compiled(*operands), wanted())
    assert_same(compiled(operands[0][:7], *operands[1:]), wanted(7))


def test_it_exports_with_a_dynamic_batch(torch, operands):
    class Retriever(torch.nn.Module):
        def forward(self, queries):
            return program(queries, *operands[1:])

    batch, file = {0: torch.export.Dim("batch")}, io.BytesIO()
    torch.export.save(torch.export.export(Retriever(), operands[:1], dynamic_shapes=[batch]), file)
    file.seek(0)
    assert_same(torch.export.load(file).module()(operands[0][:7]), wanted(7))


def test_vmap_counts_excluded_rows_in_each_member(torch, operands):
    batch = operands[0].expand(3, 12, 16)
    found = torch.vmap(lambda queries: tuple(program(queries, *operands[1:])))(batch)
    assert_same([part[2] for part in found], wanted())
    found = torch.vmap(lambda query: host.search(query, operands[1], 5).indices)(operands[0])
    assert_same([found], oracle(QUERIES, ITEMS, 5)[1:])


def test_vmap_over_the_items(torch, operands):
    batch = torch.stack([-operands[1], operands[1]])
    found = torch.vmap(lambda items: tuple(program(operands[0], items, *operands[2:])))(batch)
    assert_same([part[1] for part in found], wanted())


def test_opcheck(torch, operands):
    import pypto.host.torch_ops  # noqa: F401

    torch.library.opcheck(torch.ops.pypto.search, (*operands[:2], 5, "dot", *operands[2:], []))


@pytest.mark.parametrize(
    ("change", "error"),
    [
        (lambda q, x: {"k": -1}, ParameterError),
        (lambda q, x: {"metric": "l2"}, ParameterError),
        (lambda q, x: {"metric": "hamming"}, DTypeError),
        (lambda q, x: {"queries": q[:, :3]}, ParameterError),
        (lambda q, x: {"items": x[0]}, ParameterError),
        (lambda q, x: {"bias": x[:5, 0]}, ParameterError),
        (lambda q, x: {"allowed": x[:, 0]}, DTypeError),
        (lambda q, x: {"exclude": (q[0].long(), q[0, :2].long())}, ParameterError),
    ],
)
def test_fake_tensors_are_refused_as_real_ones_are(torch, change, error):
    for device in "cpu", "meta":
        queries, items = torch.zeros(4, 8, device=device), torch.zeros(9, 8, device=device)
        with pytest.raises(error):
            host.search(**{"queries": queries, "items": items, "k": 2} | change(queries, items))
