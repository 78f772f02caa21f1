"""segment_topk, group_topk, topk_mask and kthvalue as torch's operators."""

import io
import re

import pytest

import pypto
from pypto import host

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


def program(x, codes):
    half = x.shape[-1] // 2
    return (
        x * host.topk_mask(x, half, magnitude=True),
        host.topk_mask(x, 3, None, False),
        host.kthvalue(x, half),
        host.kthvalue(x, 2, None, nan="last"),
        host.segment_topk(x[0], [0, 1, 1, 6], 2),
        host.group_topk(x[1], codes, 2, count=4),
        host.group_topk(x[2], codes, 3, False),
    )


def inputs(torch, width):
    torch.manual_seed(width)
    return torch.randn(3, width, requires_grad=True), torch.arange(width) % (width // 3) - 1


def test_a_full_graph_has_the_same_results_and_gradients(torch):
    compiled = torch.compile(program, fullgraph=True, dynamic=True, backend="aot_eager")
    for width in (8, 13):
        x, codes = inputs(torch, width)
        both = compiled(x, codes), program(x, codes)
        torch.testing.assert_close(*both)
        losses = [sum(part[0].clamp(-9, 9).sum() for part in made[2:]) for made in both]
        torch.testing.assert_close(*(torch.autograd.grad(loss, x) for loss in losses))


@pytest.mark.parametrize("strict", [False, True])
def test_an_exported_program_is_saved_and_takes_another_width(torch, strict):
    class Program(torch.nn.Module):
        def forward(self, x, codes):
            return program(x, codes)

    auto, saved = torch.export.Dim.AUTO, io.BytesIO()
    exported = torch.export.export(
        Program(), inputs(torch, 8), dynamic_shapes=({1: auto}, {0: auto}), strict=strict
    )
    torch.export.save(exported, saved)
    loaded = torch.export.load(io.BytesIO(saved.getvalue())).module()
    torch.testing.assert_close(loaded(*inputs(torch, 13)), program(*inputs(torch, 13)))


def test_opcheck(torch):
    import pypto.host.torch_ops  # noqa: F401

    x, codes = inputs(torch, 9)
    x = x.detach()
    for name, arguments in [
        ("topk_mask", (x.T, 2, 0, True, True, "largest")),
        ("kthvalue", (x, 4, None, False, False, "last")),
        ("segment_topk", (x[0], torch.tensor([0, 1, 9]), 2, True, "largest")),
        ("group_topk", (x[0], codes, 2, True, 5, "largest")),
        ("group_topk", (x[0], codes, 2, True, None, "largest")),
    ]:
        torch.library.opcheck(getattr(torch.ops.pypto, name).default, arguments)


@pytest.mark.parametrize(
    "job",
    [
        lambda x: host.topk_mask(x, 2, 0),
        lambda x: host.topk_mask(x, 5, None),
        lambda x: host.kthvalue(x, 2).values,
        lambda x: host.kthvalue(x, 5, None).indices,
        lambda x: host.kthvalue(x[0, 0], 1).values,
        lambda x: host.segment_topk(x[0], [0, 1, 4], 2).values,
        lambda x: host.group_topk(x[0], [1, 0, 1, 1], 2).values,
    ],
)
def test_vmap(torch, job):
    x = torch.randn(3, 5, 4)
    assert torch.vmap(job, 1)(x).equal(torch.stack([job(member) for member in x.unbind(1)]))


@pytest.mark.parametrize(
    "job",
    [
        lambda x: host.topk_mask(x, 5),
        lambda x: host.topk_mask(x, 1, 2),
        lambda x: host.kthvalue(x, 0),
        lambda x: host.kthvalue(x.cfloat(), 1),
        lambda x: host.segment_topk(x, x[0].long(), 1),
        lambda x: host.segment_topk(x[0], x[0], 1),
        lambda x: host.segment_topk(x[0], x[0, :0].long(), 1),
        lambda x: host.segment_topk(x[0], x[0].long(), -1),
        lambda x: host.group_topk(x[0], x[0], 1, count=1),
        lambda x: host.group_topk(x[0], x[0, :2].long(), 1, count=1),
        lambda x: host.group_topk(x[0], x[0].long(), 1, count=-1),
    ],
)
def test_a_tensor_without_data_is_refused_alike(torch, job):
    with pytest.raises(pypto.PyptoError) as real:
        job(torch.zeros(3, 4))
    with pytest.raises(type(real.value), match=re.escape(str(real.value))):
        job(torch.zeros(3, 4, device="meta"))


def test_no_values_have_an_empty_gradient(torch):
    x = torch.zeros(0, requires_grad=True)
    for values, _ in host.segment_topk(x, [0, 0], 2), host.group_topk(x, [], 2, count=1):
        assert values.tolist() == [[-torch.inf] * 2]
        assert torch.autograd.grad(values.sum(), x)[0].shape == (0,)


@pytest.mark.parametrize("job", [host.topk, host.kthvalue, host.top_logprobs, host.route])
def test_symbolic_sizes_are_checked_by_their_example_and_stay_symbolic(torch, job):
    from torch.fx.experimental.proxy_tensor import make_fx

    trace = make_fx(lambda x: tuple(job(x, 5)), tracing_mode="symbolic")
    with pytest.raises(pypto.ParameterError, match="k=5 is out of range"):
        trace(torch.zeros(3, 4))
    graph, x = trace(torch.zeros(3, 6)), torch.randn(7, 9)
    torch.testing.assert_close(graph(x), tuple(job(x, 5)))
    assert not any("Eq" in str(guard.expr) for guard in graph.shape_env.guards)
