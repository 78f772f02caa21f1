"""host.topk under each of torch's ways of tracing, compiling, transforming and subclassing."""

import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from torch_cases import OPTIONS, TRACERS_WARNINGS, assert_right, module_of, scores

import pypto
from pypto.host import topk

pytestmark = TRACERS_WARNINGS


def compiled(torch, function, example, fullgraph=True, **options):
    torch.compiler.reset()
    return torch.compile(function, fullgraph=fullgraph, **options)


def made_fx(torch, function, example, **options):
    from torch.fx.experimental.proxy_tensor import make_fx

    return make_fx(function, **options)(*example)


def exported(torch, function, example, **options):
    return torch.export.export(module_of(torch, function), example, **options).module()


def decomposed(torch, function, example):
    return torch.export.export(module_of(torch, function), example).run_decompositions().module()


def jit_traced(torch, function, example):
    """Trace as torch.jit.trace did, until it was made private."""
    return torch.jit._trace.trace(function, example)


def vmapped(torch, function, example):
    def run(x, lengths):
        both = torch.vmap(function, (1, None))(torch.stack([-x, x], 1), lengths)
        return [part[1] for part in both]

    return run


def in_mode(torch, function, example, mode):
    def run(*arguments):
        with mode(torch):
            return function(*arguments)

    return run


def flop_counter(torch):
    from torch.utils.flop_counter import FlopCounterMode

    return FlopCounterMode(display=False)


def checkpointed(torch, function, example):
    from torch.utils.checkpoint import checkpoint

    return partial(checkpoint, function, use_reentrant=False)


WAYS = {
    "eager": lambda torch, function, example: function,
    "dynamo": partial(compiled, backend="eager"),
    "aot": partial(compiled, backend="aot_eager"),
    "aot-in-parts": partial(compiled, backend="aot_eager", fullgraph=False),
    "aot-dynamic": partial(compiled, backend="aot_eager", dynamic=True),
    "make_fx": made_fx,
    "make_fx-symbolic": partial(made_fx, tracing_mode="symbolic"),
    "make_fx-pre_dispatch": partial(made_fx, pre_dispatch=True),
    "export": partial(exported, strict=False),
    "export-strict": partial(exported, strict=True),
    "export-decomposed": decomposed,
    "jit.trace": jit_traced,
    "symbolic_trace": lambda torch, function, example: torch.fx.symbolic_trace(function),
    "functionalize": lambda torch, function, example: torch.func.functionalize(function),
    "vmap": vmapped,
    "checkpoint": checkpointed,
    "dispatch-mode": partial(in_mode, mode=flop_counter),
    "default-device": partial(in_mode, mode=lambda torch: torch.device("meta")),
    "autocast": partial(in_mode, mode=lambda torch: torch.autocast("cpu")),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(("options", "ragged"), [("defaults", False), ("others", True)])
def test_other_data_than_the_example_gets_its_own_answer_and_gradient(torch, way, options, ragged):
    options = OPTIONS[options]

    def function(x, lengths):
        return tuple(topk(x * 1, **options, lengths=lengths if ragged else None))

    example = scores(torch, 0).requires_grad_(), torch.tensor([4, 4, 4, 4])
    run = WAYS[way](torch, function, example)
    run(*example)
    x, lengths = scores(torch, 1).requires_grad_(), torch.tensor([4, 0, 2, 3])
    values, indices = run(x, lengths)
    assert_right((values, indices), x, lengths if ragged else None, **options)
    values.backward(torch.ones_like(values))
    dim = options.get("dim", -1)
    chosen = torch.zeros_like(x).scatter_add(dim, indices.clamp(min=0).long(), (indices >= 0) * 1.0)
    assert x.grad.tolist() == chosen.tolist()


@pytest.mark.parametrize("size", [0, (4, 2)], ids=["empty", "sized"])
@pytest.mark.parametrize("way", ["aot-in-parts", "make_fx", "export", "functionalize"])
def test_out_is_written_there_too(torch, way, size):
    def function(x, lengths):
        out = x.new_zeros(size), lengths.new_zeros(size)
        topk(x, 2, lengths=lengths, out=out)
        return out

    run = WAYS[way](torch, function, (scores(torch, 0), torch.tensor([4, 4, 4, 4])))
    x, lengths = scores(torch, 1), torch.tensor([4, 0, 1, 3])
    assert_right(run(x, lengths), x, lengths, k=2)


@pytest.mark.parametrize("way", ["dynamo", "make_fx", "export", "vmap"])
@pytest.mark.parametrize("lengths", [[4, 0, 1, 3], np.uint8([4, 0, 1, 3])], ids=["list", "array"])
def test_lengths_need_not_be_a_tensor(torch, way, lengths):
    example = scores(torch, 0), torch.zeros(1)
    run = WAYS[way](torch, lambda x, _: tuple(topk(x, 2, lengths=lengths)), example)
    x = scores(torch, 1)
    assert_right(run(x, example[1]), x, np.array(lengths), k=2)


@pytest.mark.parametrize("way", ["aot-dynamic", "make_fx-symbolic", "jit.trace", "symbolic_trace"])
def test_k_may_follow_the_shape(torch, way):
    example = scores(torch, 0, (3, 8)), torch.zeros(1)
    run = WAYS[way](torch, lambda x, _: tuple(topk(x, x.size(1) // 2)), example)
    run(*example)
    x = scores(torch, 1, (5, 12))
    assert_right(run(x, example[1]), x, None, k=6)


def test_every_spelling_of_the_arguments_compiles(torch):
    x, k, out = scores(torch, 0), np.int64(2), (torch.empty(2, 4), torch.empty(2, 4).int())
    for index_dtype in torch.int32, np.int32, pypto.DT_INT32:
        select = partial(topk, k=2, axis=0, nan="last", index_dtype=index_dtype, out=out)
        result = compiled(torch, lambda x, select=select: select(input=x), (), backend="eager")(x)
        assert_right(result, x, None, k=2, dim=0, index_dtype="int32")
    run = compiled(torch, lambda x: topk(x, k), (), fullgraph=False, backend="eager")
    assert_right(run(x), x, None, k=2)


def test_numpy_input_in_a_compiled_function_breaks_the_graph(torch):
    def function(x):
        assert topk([3, 9], 1).indices.dtype == np.int64  # Dynamo treats a call on no array apart.
        return [torch.from_numpy(part) for part in topk((x * 1).numpy(), 2)]

    run = compiled(torch, function, (), fullgraph=False, backend="eager")
    for x in scores(torch, 0), scores(torch, 1):
        assert_right(run(x), x, None, k=2)


def test_one_compilation_serves_every_size(torch):
    graphs = []
    run = compiled(
        torch, lambda x: topk(x, 2), (), dynamic=True, backend=lambda g, _: graphs.append(g) or g
    )
    for shape in (3, 8), (5, 12), (7, 30):
        x = scores(torch, 1, shape)
        assert_right(run(x), x, None, k=2)
        topk(x, 2)
    assert len(graphs) == 1


@pytest.mark.parametrize("dtype", ["bfloat16", "float64", "int8", "uint16", "uint64", "bool"])
@pytest.mark.parametrize("largest", [True, False])
def test_the_operator_agrees_with_the_plain_call(torch, dtype, largest):
    x, lengths = scores(torch, 0).to(getattr(torch, dtype)), torch.tensor([4, 0, 1, 3])
    plain = topk(x, 2, 0, largest, lengths=lengths)
    operated = torch.ops.pypto.topk(x, 2, 0, largest, lengths=lengths)
    for got, want in zip(operated, plain, strict=True):
        assert (got.dtype, got.tolist()) == (want.dtype, want.tolist())


@pytest.mark.parametrize(
    ("shape", "k", "dim", "lengths"),
    [
        ((4, 4), 2, -1, None),
        ((3, 5), 2, 0, [3, 0, 1, 2, 3]),
        ((), 1, 0, None),
        ((0, 3), 0, 1, None),
    ],
)
def test_opcheck_passes(torch, shape, k, dim, lengths):
    import pypto.host.torch_ops  # noqa: F401

    x, lengths = scores(torch, 0, shape), lengths and torch.tensor(lengths)
    options, is_narrow = (k, dim, True, True, "last"), lengths is not None
    for operator, arguments in [
        (torch.ops.pypto.topk_indices, (x, lengths, *options, is_narrow)),
        (torch.ops.pypto.topk, (x.clone().requires_grad_(), *options, lengths, is_narrow)),
    ]:
        outcomes = torch.library.opcheck(operator.default, arguments)
        assert set(outcomes.values()) == {"SUCCESS"}


@pytest.mark.parametrize("transform", ["jacrev", "jacfwd", "hessian", "per-sample", "linearize"])
def test_derivatives_under_torch_func_equal_torchs(torch, transform):
    x, func = torch.arange(12.0).sin().reshape(3, 4), torch.func

    def derivative(select):
        def cubes(x):
            return (select(x, 2).values ** 3).sum()

        if transform == "per-sample":
            return func.vmap(func.grad(cubes))(x)
        if transform == "linearize":
            return func.jvp(cubes, (x,), (x.cos(),))
        return getattr(func, transform)(cubes)(x)

    torch.testing.assert_close(derivative(topk), derivative(torch.topk))


def test_vmap_nests_and_takes_scalars_and_batched_lengths(torch):
    x = scores(torch, 0, (2, 3, 6))
    assert_right(torch.vmap(torch.vmap(lambda row: topk(row, 2, 0)))(x), x, None, k=2)
    assert torch.vmap(lambda x: topk(x, 1).values)(x[0, 0]).tolist() == x[0, 0].tolist()
    lengths = torch.tensor([6, 1, 3])
    result = torch.vmap(lambda n: topk(x[0, 0], 2, lengths=n))(lengths)
    assert_right(result, x[0, 0].expand(3, 6), lengths, k=2)
    with pytest.raises(IndexError, match=r"dim=-2 .* \[6\]"):
        torch.vmap(lambda row: topk(row, 2, -2))(x[0])


def test_vmap_selects_for_the_whole_batch_at_once(torch):
    with torch.profiler.profile() as profile:
        torch.vmap(lambda row: topk(row, 2))(scores(torch, 0, (50, 4)))
    assert 0 < sum(event.name == "pypto::topk_indices" for event in profile.events()) < 5


def test_meta_and_fake_tensors_give_shapes_and_refusals(torch):
    from torch._subclasses import FakeTensorMode

    for context in torch.device("meta"), FakeTensorMode():
        with context:
            x = torch.empty(3, 5, dtype=torch.bfloat16)
            result = topk(x, 2, 0, index_dtype="int32")
            assert [(type(t), t.device, t.shape) for t in result] == [
                (type(x), x.device, (2, 5))
            ] * 2
            assert [t.dtype for t in result] == [torch.bfloat16, torch.int32]
            for arguments, message in [
                ({"k": 6}, "k=6"),
                ({"dim": 2}, "dim=2"),
                ({"lengths": x[0].long()}, r"lengths has the shape \[5\]"),
                ({"x": x.to(torch.complex64)}, "complex64"),
                ({"out": (x[:, :2], x[:, :2])}, r"out\[1\] has the dtype"),
            ]:
                with pytest.raises(pypto.PyptoError, match=message):
                    topk(**{"x": x, "k": 2, **arguments})


def test_subclasses_answer_in_kind(torch):
    from torch.testing._internal.two_tensor import TwoTensor

    class Tagged(torch.Tensor):
        pass

    x, y = scores(torch, 0), scores(torch, 1)
    result = topk(x.as_subclass(Tagged), 2)
    assert [type(part) for part in result] == [Tagged] * 2
    assert_right(result, x, None, k=2)
    assert type(topk(torch.nn.Parameter(x), 2).values) is torch.Tensor
    result = topk(TwoTensor(x, y), 2)
    assert_right([part.b for part in result], y, None, k=2)


def test_the_input_may_change_after_the_operator_too(torch):
    leaf = torch.tensor([1.0, 5.0], requires_grad=True)
    x = leaf * 2
    with torch.device("cpu"):
        best = topk(x, 1).values
    x.zero_()
    best.backward()
    assert leaf.grad.tolist() == [0, 2]


def experts(torch, select):
    class Experts(torch.nn.Module):
        def __init__(self):
            super().__init__()
            random = torch.Generator().manual_seed(0)
            self.gate = torch.nn.Parameter(torch.randn(8, 6, generator=random))
            self.weights = torch.nn.Parameter(torch.randn(6, 8, 8, generator=random))

        def forward(self, x):
            logits, chosen = select(x @ self.gate, 2)
            return torch.einsum("tk,tkij,ti->tj", logits.softmax(-1), self.weights[chosen], x)

    return Experts()


@pytest.fixture
def no_autograd_cache(torch):
    """Turn off a cache on disk, which may hold the operator as another checkout defined it."""
    from torch._functorch import config

    with config.patch(enable_autograd_cache=False):
        yield


@pytest.mark.parametrize("way", ["inductor", "export"])
def test_a_mixture_of_experts_trains_as_with_torchs(torch, way, no_autograd_cache):
    ours, theirs = experts(torch, topk), experts(torch, torch.topk)
    x = torch.randn(9, 8, generator=torch.Generator().manual_seed(1))
    if way == "export":
        tokens = ({0: torch.export.Dim("tokens")},)
        ours = torch.export.export(ours, (x[:4],), dynamic_shapes=tokens).module()
    else:
        ours = compiled(torch, ours, ())
    outcomes = []
    for layer in ours, theirs:
        y = layer(x)
        outcomes.append([y, *torch.autograd.grad(y.square().sum(), [layer.gate, layer.weights])])
    torch.testing.assert_close(*outcomes, rtol=1e-4, atol=1e-3)


def output_of(code, *arguments):
    return subprocess.check_output([sys.executable, "-c", code, *arguments], text=True).strip()


def test_a_saved_trace_loads_in_a_fresh_process(torch, tmp_path):
    layer = module_of(torch, lambda x, n: topk(x, 1, lengths=n))
    jit_traced(torch, layer, (torch.ones(3), torch.tensor(3))).save(tmp_path / "traced.pt")
    code = """
import sys, torch, pypto.host.torch_ops
print(torch.jit._serialization.load(sys.argv[1])(torch.tensor([1.0, 2.0, 9.0]), torch.tensor(2))[1])
"""
    assert output_of(code, str(tmp_path / "traced.pt")) == "tensor([1])"


def test_the_very_first_call_may_be_compiled(torch):
    code = """
import torch, pypto
torch._dynamo.config.error_on_recompile = True
best = torch.compile(lambda x: pypto.host.topk(x, 1).indices, fullgraph=True, backend="eager")
first = best(torch.tensor([9, 1, 2]))
import colorsys
print(first, best(torch.tensor([1, 2, 9])))
"""
    assert output_of(code) == "tensor([0]) tensor([2])"


def test_torchscript_can_call_the_operator(torch):
    import pypto.host.torch_ops  # noqa: F401

    unit = torch.jit.CompilationUnit("def best(x):\n    return torch.ops.pypto.topk(x, 2)\n")
    assert_right(unit.best(scores(torch, 0)), scores(torch, 0), None, k=2)


def test_vmap_refuses_one_out_for_a_batch(torch):
    out = torch.empty(2), torch.empty(2, dtype=torch.int64)
    with pytest.raises(pypto.ParameterError, match="return them instead"):
        torch.vmap(lambda row: topk(row, 2, out=out))(scores(torch, 0))


def test_an_export_follows_a_tensor_k_and_lengths_made_from_sizes(torch):
    class Best(torch.nn.Module):
        def forward(self, x, k):
            half = x.shape[1] // 2
            return topk(x, k, lengths=[half, 1]).indices, topk(x[0], 1, lengths=half).indices

    sizes = {1: torch.export.Dim.AUTO}, None
    program = torch.export.export(
        Best(), (torch.ones(2, 8), torch.tensor(1)), dynamic_shapes=sizes, strict=False
    )
    rows, row = program.module()(torch.arange(24.0).view(2, 12), torch.tensor(2))
    assert (rows.tolist(), row.tolist()) == ([[5, 4], [0, -1]], [5])
