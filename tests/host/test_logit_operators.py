"""The jobs on logits as torch operators."""

import io
import re

import numpy as np
import pytest

import pypto
from pypto.host import filter_logits, route, sample, top_logprobs

JOBS = {
    "sample": lambda x: sample(x, temperature=0.7, top_k=5, top_p=0.9, uniform=0.4),
    "sample by row": lambda x: sample(x, temperature=x[:, :1].abs(), uniform=x[:, 1].sigmoid()),
    "sample by seed": lambda x: sample(x, min_p=0.1, rng=7),
    "filter_logits": lambda x: filter_logits(x, top_p=x[:, 0].sigmoid(), top_k=[6], min_keep=2),
    "top_logprobs": lambda x: top_logprobs(x, 3),
    "route": lambda x: route(x, 2, score="sigmoid", bias=x[0], groups=4, keep_groups=2, scale=2.5),
}


def exported(torch, function, example, dynamic_axis=0):
    class Program(torch.nn.Module):
        def forward(self, x):
            return function(x)

    shapes, stored = [{dynamic_axis: torch.export.Dim.DYNAMIC}], io.BytesIO()
    torch.export.save(torch.export.export(Program(), (example,), dynamic_shapes=shapes), stored)
    stored.seek(0)
    return torch.export.load(stored).module()


@pytest.fixture(autouse=True)
def fresh(torch):
    torch.compiler.reset()
    torch.manual_seed(0)


@pytest.mark.parametrize("job", JOBS)
def test_compiled_exported_and_mapped_calls_match_eager_ones(job, torch):
    function = JOBS[job]
    compiled = torch.compile(function, fullgraph=True, backend="aot_eager", dynamic=True)
    program = exported(torch, function, torch.randn(3, 16))
    for x in torch.randn(5, 16), torch.randn(16, 9).T:
        for captured in compiled, program:
            torch.testing.assert_close(captured(x), function(x), rtol=0, atol=0)
    batch = torch.randn(5, 5, 16)
    mapped, members = torch.vmap(function, 1)(batch), [function(x) for x in batch.unbind(1)]
    if job != "filter_logits":
        mapped = list(zip(*mapped, strict=True))
    torch.testing.assert_close(list(mapped), members)


def test_opcheck(torch):
    import pypto.host.torch_ops  # noqa: F401

    ops, logits = torch.ops.pypto, torch.randn(8, 3, dtype=torch.bfloat16).T
    filters = torch.tensor(0.7), torch.tensor([1, 0, 5]), torch.rand(3, 1), None
    router = torch.randn(8), 2, True, 4, 2, 2, True, 2.5
    for operator, arguments in (
        (ops.sample, (*filters, torch.rand(3))),
        (ops.seeded_draws, (7,)),
        (ops.filter_logits, (*filters, 2)),
        (ops.top_logprobs, (3,)),
        (ops.route, router),
        (ops.route_experts, router),
    ):
        assert set(torch.library.opcheck(operator, (logits, *arguments)).values()) == {"SUCCESS"}


@pytest.mark.parametrize("capture", ["aot_eager", "inductor", "export"])
def test_two_draws_in_a_graph_differ_and_follow_the_seed(capture, torch):
    def twice(x):
        return torch.stack([sample(x).indices, sample(x).indices])

    logits = torch.zeros(4, 100_000)
    if capture == "export":
        captured = exported(torch, twice, logits)
    else:
        captured = torch.compile(twice, fullgraph=True, backend=capture)
    runs = []
    for _ in range(2):
        torch.manual_seed(1)
        runs.append(torch.cat([captured(logits), captured(logits)]))
    assert runs[0].equal(runs[1])
    assert len(runs[0].unique()) == 16


def test_a_generator_breaks_a_compiled_graph_and_is_refused_by_export(torch):
    logits, ours, theirs = torch.zeros(4, 1000), np.random.default_rng(1), np.random.default_rng(1)
    compiled = torch.compile(lambda x: sample(x + 1, rng=ours), backend="eager")
    for _ in range(2):
        torch.testing.assert_close(compiled(logits), sample(logits, rng=theirs))
    with pytest.raises(pypto.ParameterError, match="uniform"):
        exported(torch, lambda x: sample(x, rng=ours), logits)


def test_a_servers_settings_do_not_each_make_a_graph(torch):
    def step(x, temperature, k):
        return sample(x, temperature=temperature, top_k=k, uniform=0.5), top_logprobs(x, k)

    logits, compiled = torch.randn(2, 50), torch.compile(step, fullgraph=True, backend="aot_eager")
    for k in range(2, 14):  # More than Dynamo would recompile.
        torch.testing.assert_close(compiled(logits, k / 10, k), step(logits, k / 10, k))


@pytest.mark.parametrize("job", [route, top_logprobs])
def test_k_may_follow_a_dynamic_size(job, torch):
    def function(x):
        return job(x, x.shape[1] // 4)

    program, x = exported(torch, function, torch.randn(3, 16), 1), torch.randn(3, 24)
    torch.testing.assert_close(program(x), function(x))


@pytest.mark.parametrize(
    "call",
    [
        lambda x: sample(x, top_p=7),
        lambda x: sample(x, uniform=[0, 0.5, 1]),
        lambda x: sample(x, top_k=2.0),
        lambda x: sample(x, top_k=x[:, 0]),
        lambda x: sample(x, temperature=x[:2, 0]),
        lambda x: sample(x, rng=-1),
        lambda x: sample(x.long()),
        lambda x: sample(x[:, :0]),
        lambda x: sample(x[0, 0]),
        lambda x: filter_logits(x, temperature=-1),
        lambda x: filter_logits(x, min_keep=0),
        lambda x: top_logprobs(x, 9),
        lambda x: route(x, 9),
        lambda x: route(x, 2, groups=3),
        lambda x: route(x, 2, bias=x[0, 1:]),
        lambda x: route(x, 2, scale=np.inf),
    ],
)
def test_fake_tensors_are_refused_as_real_ones_are(call, torch):
    with pytest.raises((pypto.PyptoError, TypeError)) as real:
        call(torch.zeros(3, 8))
    words = re.escape(str(real.value).split()[0])
    with pytest.raises(real.type, match=words):
        call(torch.zeros(3, 8, device="meta"))
    with torch._subclasses.FakeTensorMode(), pytest.raises(real.type, match=words):
        call(torch.zeros(3, 8))
