import re

import hypothesis
import numpy as np
import pytest
from host_cases import FLOATS
from hypothesis import strategies as st
from logit_references import routed

import pypto
from pypto.host import route

BIAS = np.random.default_rng(0).normal(0, 0.1, 256).astype(np.float32)
V3 = {"score": "sigmoid", "bias": BIAS, "groups": 8, "keep_groups": 4, "scale": 2.5}
V2 = {"groups": 8, "keep_groups": 3, "group_top": 1, "normalize": False, "scale": 16}
MODELS = {
    "Mixtral": (8, 2, {}),
    "Qwen3": (128, 8, {}),
    "DeepSeek-V2": (160, 6, V2),
    "DeepSeek-V3": (256, 8, V3),
    "biased softmax": (21, 7, {"bias": BIAS[:21], "groups": 3, "keep_groups": 1, "group_top": 7}),
    "plain sigmoid": (61, 40, {"score": "sigmoid", "normalize": False, "scale": -2}),
}


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("model", MODELS)
def test_routes_match_the_reference(model, dtype):
    experts, k, settings = MODELS[model]
    logits = np.random.default_rng(1).normal(size=(3, 67, experts)).astype(dtype)
    weights, indices = route(logits, k, **settings)
    wanted_weights, wanted = routed(logits.reshape(-1, experts), k, **settings)
    assert (weights.dtype, indices.dtype) == ("f8" if dtype == "f8" else "f4", "i8")
    np.testing.assert_array_equal(indices, wanted.reshape(3, 67, k))
    tolerance = 1e-14 if dtype == "f8" else 1e-6
    np.testing.assert_allclose(weights, wanted_weights.reshape(3, 67, k), tolerance)


def test_ties_go_to_the_lower_expert_and_the_lower_group():
    logits = np.float32([1, 0, 0, 0, 1, 2, 0, 1, 1, 0])
    assert route(logits, 3, groups=5, keep_groups=2).indices.tolist() == [5, 0, 4]


def test_a_dropped_group_is_never_chosen():
    logits, bias = np.zeros(6), [-5, -5, -3, -np.inf, -4, -4]
    chosen = route(logits, 2, bias=bias, groups=3, keep_groups=1, group_top=1).indices
    assert chosen.tolist() == [2, 3]


def test_masked_and_saturated_logits():
    weights, indices = route(np.float32([-np.inf, 1e30, -np.inf, 1e30]), 3)
    assert (weights.tolist(), indices.tolist()) == ([0.5, 0.5, 0], [1, 3, 0])
    weights, indices = route(np.float32([[-np.inf, np.inf, 0], [-1e9] * 3]), 2, score="sigmoid")
    np.testing.assert_allclose(weights, [[2 / 3, 1 / 3], [0.5, 0.5]])
    assert indices.tolist() == [[1, 2], [0, 1]]


@hypothesis.settings(max_examples=300)
@hypothesis.given(st.integers(0, 2**32), st.sampled_from(["softmax", "sigmoid"]), st.booleans())
def test_faint_saturated_and_masked_scores_match_the_reference(seed, score, is_biased):
    random = np.random.default_rng(seed)
    groups, size = random.integers(1, 7, 2).tolist()
    centre, spread = random.choice([0, -300, -90, 15]), random.choice([1, 5 if is_biased else 30])
    logits = random.normal(centre, spread, (20, groups * size)).astype(random.choice(["f4", "f8"]))
    logits[:, 1:][random.random((20, groups * size - 1)) < 0.2] = -np.inf
    settings = {"score": score, "normalize": random.random() < 0.7}
    if is_biased:
        settings["bias"] = random.normal(size=groups * size).astype(logits.dtype)
    kept = groups
    if centre < 15 and spread < 30:  # Else the reference's own sums of scores round alike.
        kept = int(random.integers(groups)) + 1
        settings.update(groups=groups, keep_groups=kept, group_top=random.integers(size) + 1)
    k = random.integers(kept * size) + 1
    (weights, indices), wanted = route(logits, k, **settings), routed(logits, k, **settings)
    np.testing.assert_array_equal(indices, wanted[1])
    np.testing.assert_allclose(weights, wanted[0], 2e-5, 1e-37)


@pytest.mark.parametrize(
    ("logits", "k", "settings", "experts"),
    [
        ([20, 25, 0], 1, {"score": "sigmoid"}, [1]),
        ([-120, -110, -100], 2, {"score": "sigmoid"}, [2, 1]),
        ([-np.inf, 100, 0], 2, {}, [1, 2]),
        ([-np.inf, 100, 0], 2, {"bias": [9, 0, 0]}, [1, 2]),
        ([-np.inf, 1, 0], 2, {"bias": [9, 0, -np.inf], "score": "sigmoid"}, [1, 2]),
    ],
)
def test_scores_that_round_alike(logits, k, settings, experts):
    weights, indices = route(np.float32(logits), k, **settings)
    assert (indices.tolist(), weights.sum()) == (experts, pytest.approx(1))


@pytest.mark.parametrize("score", ["softmax", "sigmoid"])
@pytest.mark.parametrize("group_top", [1, 2])
@pytest.mark.parametrize("level", [-1e6, -800, -120, 20, 50, 800, 1e6])
def test_groups_rank_as_their_logits_do(score, group_top, level):
    logits = np.float32([-np.inf, -np.inf, level, level + 1, level + 3, level + 2, 2e6, 2e6])
    chosen = route(logits, 4, score=score, groups=4, keep_groups=2, group_top=group_top)
    assert chosen.indices.tolist() == [6, 7, 4, 5]


def test_any_layout_gives_the_same():
    logits = np.random.default_rng(2).normal(size=(256, 9, 5)).astype(np.float32).T[::-1]
    wanted = route(logits.copy(), 8, **V3)
    for x, bias in ((logits, BIAS.tolist()), (logits.astype(">f4"), BIAS.repeat(2)[::2])):
        np.testing.assert_equal(route(x, np.int8(8), **{**V3, "bias": bias}), wanted)
    assert route(logits[:0], 8, **V3).weights.shape == (0, 9, 8)


@pytest.mark.parametrize("model", MODELS)
def test_a_token_without_scores_gets_nan_weights(model):
    experts, k, settings = MODELS[model]
    logits = np.random.default_rng(3).normal(size=(300, experts)).astype(np.float32)
    wanted = route(logits, k, **settings).weights
    logits[222, -1] = wanted[222] = np.nan
    if settings.get("score") != "sigmoid":
        logits[5, 3], logits[6], wanted[5:7] = np.inf, -np.inf, np.nan
    weights, indices = route(logits, k, **settings)
    np.testing.assert_array_equal(weights, wanted)
    assert all(len(set(row) & set(range(experts))) == k for row in indices.tolist())


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"k": 0}, pypto.ParameterError, "k=0"),
        ({"k": 13}, pypto.ParameterError, "k=13"),
        ({"k": 2**60}, pypto.ParameterError, f"k={2**60}"),
        ({"k": -1}, pypto.ParameterError, "k=-1"),
        ({"k": 7, "groups": 4, "keep_groups": 2}, pypto.ParameterError, "1 to 6"),
        ({"groups": 5}, pypto.ParameterError, "groups=5"),
        ({"groups": 0}, pypto.ParameterError, "groups=0"),
        ({"groups": 4, "keep_groups": 5}, pypto.ParameterError, "keep_groups=5"),
        ({"groups": 4, "keep_groups": 0}, pypto.ParameterError, "keep_groups=0"),
        ({"groups": 4, "keep_groups": 2, "group_top": 4}, pypto.ParameterError, "group_top=4"),
        ({"score": "tanh"}, pypto.ParameterError, "'tanh'"),
        ({"bias": np.zeros(11)}, pypto.ParameterError, "[11]"),
        ({"bias": [0] * 11 + [np.nan]}, pypto.ParameterError, "NaN for expert 11"),
        ({"scale": np.nan}, pypto.ParameterError, "scale=NaN"),
        ({"logits": np.zeros(12, "f4"), "scale": 1e39}, pypto.ParameterError, "scale=1e+39"),
        ({"normalize": 1}, TypeError, "normalize"),
        ({"logits": np.zeros((2, 12), int)}, pypto.DTypeError, "int64"),
    ],
)
def test_refusals(arguments, error, words):
    with pytest.raises(error, match=re.escape(words)):
        route(**{"logits": np.zeros((2, 12)), "k": 2, **arguments})


def eager_weights(logits, indices, score="softmax", normalize=True, scale=1.0, **_):
    weights = (logits.softmax(-1) if score == "softmax" else logits.sigmoid()).gather(-1, indices)
    return (weights / weights.sum(-1, keepdim=True) if normalize else weights) * scale


@pytest.mark.parametrize("dtype", ["float32", "float64", "bfloat16"])
@pytest.mark.parametrize("model", MODELS)
def test_gradients_match_torchs(model, dtype, torch):
    experts, k, settings = MODELS[model]
    torch.manual_seed(0)
    logits = torch.randn(2, 9, experts, dtype=getattr(torch, dtype), requires_grad=True)
    weights, indices = route(logits, k, **settings)
    eager = eager_weights(logits.to(weights.dtype), indices, **settings)
    upstream = torch.randn_like(weights)
    gradients = [torch.autograd.grad(w, logits, upstream)[0] for w in (weights, eager)]
    torch.testing.assert_close(*gradients)
    assert not indices.requires_grad


@pytest.mark.parametrize("score", ["softmax", "sigmoid"])
@pytest.mark.parametrize("normalize", [True, False])
def test_second_derivatives(score, normalize, torch):
    torch.manual_seed(0)
    logits = torch.randn(2, 6, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradgradcheck(
        lambda x: route(x, 3, score=score, normalize=normalize, scale=2).weights, logits
    )


@pytest.mark.parametrize("score", ["softmax", "sigmoid"])
@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.parametrize(
    "chosen", [(-np.inf, -np.inf), (-1, -np.inf), (-82, -83), (-100, -101), (3e38, -3e38)]
)
def test_extreme_scores_have_the_same_weights_and_finite_gradients(score, normalize, chosen, torch):
    logits = torch.tensor([0.0, *chosen], requires_grad=True)
    settings = {"score": score, "bias": [0, 3, 2], "normalize": normalize}
    weights = route(logits, 2, **settings).weights
    assert weights.equal(route(logits.detach(), 2, **settings).weights)
    (gradient,) = torch.autograd.grad(weights[0] * 65536, logits)
    assert gradient.isfinite().all()
    if normalize and chosen[0] in (-82, -100):
        slope = 65536 * np.e / (1 + np.e) ** 2
        assert gradient.tolist() == pytest.approx([0, slope, -slope], 1e-5)


@pytest.mark.parametrize("model", MODELS)
def test_all_may_be_edited_before_the_backward_pass(model, torch):
    experts, k, settings = MODELS[model]
    x, upstream = torch.randn(3, experts, requires_grad=True), torch.randn(3, k)
    (wanted,) = torch.autograd.grad(route(x, k, **settings).weights, x, 2 * upstream)
    logits = x + 0
    weights, indices = route(logits, k, **settings)
    weights *= 2
    indices.zero_()
    logits.zero_()
    torch.testing.assert_close(torch.autograd.grad(weights, x, upstream)[0], wanted)


@pytest.mark.parametrize("model", MODELS)
def test_a_nan_token_has_a_nan_gradient_for_a_scaler_to_see(model, torch):
    experts, k, settings = MODELS[model]
    logits = torch.randn(2, experts, dtype=torch.float16)
    logits[1, -1] = np.nan
    route(logits.requires_grad_(), k, **settings).weights.sum().backward()
    assert logits.grad.isnan().any(-1).tolist() == [False, True]


@pytest.mark.parametrize("model", MODELS)
def test_a_transform_gives_the_same_weights_and_gradients(model, torch):
    experts, k, settings = MODELS[model]
    logits, upstream = torch.randn(4, experts), torch.randn(4, k)
    logits[1] -= 90
    logits[2, 1:], logits[3, :2] = -np.inf, torch.tensor([3e38, -3e38])
    weights, pull = torch.func.vjp(lambda x: route(x, k, **settings).weights, logits)
    eager = route(logits.requires_grad_(), k, **settings).weights
    assert weights.equal(eager)
    torch.testing.assert_close(pull(upstream), torch.autograd.grad(eager, logits, upstream))


@pytest.mark.parametrize("scale", [0.0, 1e-50, -1e-42])
def test_a_scale_that_underflows_leaves_weights_and_gradients_of_zero(scale, torch):
    def first_weight(logits):
        return route(logits, 2, scale=scale).weights[0]

    logits = torch.tensor([1.0, 2, 3], requires_grad=True)
    transformed, weight = torch.func.grad_and_value(first_weight)(logits)
    (eager,) = torch.autograd.grad(first_weight(logits), logits)
    assert all(part.abs().max() < 1e-38 for part in (weight, transformed, eager))


def test_a_compiled_call_takes_numpy_numbers(torch):
    k, scale, logits = np.int64(2), np.sqrt(2), torch.randn(3, 8)
    compiled = torch.compile(lambda x: route(x, k, scale=scale), backend="eager")
    torch.testing.assert_close(compiled(logits), route(logits, k, scale=scale))


def test_a_meta_bias_is_refused_for_logits_with_data(torch):
    bias = torch.zeros(4, device="meta")
    with pytest.raises(pypto.ParameterError, match="meta"):
        torch.vmap(lambda x: route(x, 2, bias=bias))(torch.zeros(3, 4))


@pytest.mark.parametrize("bias_axis", [None, 0])
def test_under_vmap(bias_axis, torch):
    logits, biases = torch.randn(5, 3, 8), torch.randn(3, 8)
    bias = biases[0] if bias_axis is None else biases
    mapped = torch.vmap(lambda x, b: route(x, 2, bias=b), (1, bias_axis))(logits, bias)
    for i in range(3):
        wanted = route(logits[:, i], 2, bias=biases[0 if bias_axis is None else i])
        torch.testing.assert_close([part[i] for part in mapped], wanted)


def test_under_torch_compile(torch):
    bias = torch.nn.Parameter(torch.from_numpy(BIAS))

    def layer(x):
        weights, indices = route(x * 2, 8, **{**V3, "bias": bias})
        return (weights * indices).sum()

    compiled = torch.compile(layer, fullgraph=True, backend="aot_eager")
    for tokens in (5, 9):
        x = torch.randn(tokens, 256, requires_grad=True)
        torch.testing.assert_close(compiled(x), layer(x))
        torch.testing.assert_close(*(torch.autograd.grad(f(x), x) for f in (compiled, layer)))
