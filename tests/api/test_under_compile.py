"""Within `torch.compile`, the calls that are no torch operators give what they give outside it."""

import pytest

import pypto

CALLS = {
    "topk": lambda x: pypto.topk(x * 2, 2).indices.torch(),
    "method": lambda x: pypto.from_torch(x * 2).topk(2).indices.torch(),
    "element": lambda x: x + float(pypto.from_torch(x * 2)[0, 1]),
    "argsort": lambda x: pypto.argsort(x * 2).torch(),
    "gather": lambda x: pypto.gather(x * 2, 1, pypto.argsort(x)).torch(),
    "mrgsort": lambda x: pypto.mrgsort(pypto.sort32(x * 2), 32).torch(),
    "plan": lambda x: pypto.explain(x * 2, 2).run().indices.torch(),
}


# One after another, as Dynamo remembers the frames that an earlier call made it skip.
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_each_call_in_turn(torch):
    x = torch.tensor([[1.0, 5, 3, 4]])
    torch.compiler.reset()
    for name, call in CALLS.items():
        compiled = torch.compile(call, backend="eager")
        for data in (x, -x):
            got, expected = compiled(data), call(data)
            assert got.dtype == expected.dtype and torch.equal(got, expected), name
