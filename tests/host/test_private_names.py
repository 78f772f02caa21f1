"""A torch that lacks one of the private names which we use gives the same results."""

import os
import re

import pytest
from processes import ROOT, run

from pypto._core.torch_private import PLACES

SCRIPT = """
    import operator, torch
    from pypto._core.torch_private import PLACES

    class Absent:
        def __get__(self, *_):
            raise AttributeError

    def remove(place):
        parent, _, name = place.rpartition(".")
        owner = operator.attrgetter(parent)(torch) if parent else torch
        getattr(owner, name)
        if isinstance(owner, type(sys)):
            delattr(owner, name)
        elif isinstance(owner, type):  # It may inherit the name.
            setattr(owner, name, Absent())
        else:  # An operator would make its overload again.
            setattr(torch.ops.aten, owner.__name__, None)
        with raises(AttributeError):
            operator.attrgetter(place)(torch)

    def use(place):
        remove(place)
        host, x = pypto.host, torch.tensor([[1.0, 5.0, 3.0]], requires_grad=True)
        for _ in range(2):  # The first tensor of a process takes a longer way.
            values, indices = host.topk(x, 2)
            assert indices.tolist() == [[1, 2]]
            assert torch.autograd.grad(values.sum(), x)[0].tolist() == [[0, 1, 1]]
        with torch.device("cpu"):
            assert host.topk(x, 2, lengths=[1]).indices.tolist() == [[0, -1]]
        assert host.route(x, 1).indices.tolist() == [[1]]
        assert host.sample(x, top_k=1).indices.tolist() == [1]
        assert host.segment_topk(x[0], [0, 3], 1).values.tolist() == [[5]]
        assert pypto.topk(x, 1).values.tolist() == [[5]]
        best = host.RunningTopK(1)
        best.update(x)
        assert best.result().indices.tolist() == [[1]]

    import torch._dynamo  # As the first operator would in each child.
    for place in sys.argv[1:]:
        try:
            in_child(lambda: use(place))
        except AssertionError:
            print(place)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_calls_work_with_any_one_name_removed(torch):
    places = [place for place, _ in PLACES.values()]
    if hasattr(torch.Tensor, "__dlpack_c_exchange_api__"):
        places.append("Tensor.__dlpack_c_exchange_api__")
    assert run(SCRIPT, *places) == ""


def test_no_other_module_names_one():
    private = re.compile(r"torch(\.\w+)*\._(?!_)|from torch\S* import _")
    files = (ROOT / "python").rglob("*.py")
    code = {file.name: re.sub(r"(?m)^from \..*", "", file.read_text("utf-8")) for file in files}
    assert [name for name, text in code.items() if private.search(text)] == ["torch_private.py"]
