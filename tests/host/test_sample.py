import re
import threading

import hypothesis
import numpy as np
import pytest
from host_cases import FLOATS
from logit_references import PATTERNS, SETTINGS, assert_drawn, distribution, filtered_rows

import pypto
from pypto.host import filter_logits, sample, top_logprobs

ALMOST_ONE = np.nextafter(1, 0)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("pattern", PATTERNS)
def test_draws_match_the_reference(pattern, dtype):
    random = np.random.default_rng(0)
    for length in (1, 7, 50, 300, 9001):
        uniform = np.array([0, ALMOST_ONE, *random.random(3)])
        logits = np.array([PATTERNS[pattern](random, length) for _ in uniform]).astype(dtype)
        for settings in SETTINGS:
            indices, logprobs = sample(logits, uniform=uniform, **settings)
            assert indices.dtype == np.int64
            assert logprobs.dtype == (np.float64 if dtype == np.float64 else np.float32)
            for drawn in zip(logits, uniform, indices, logprobs, strict=True):
                assert_drawn(*drawn, **settings)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_large_vocabulary(pattern):
    logits = PATTERNS[pattern](np.random.default_rng(1), 130_003).astype(np.float32)
    for settings in ({}, {"top_p": 0.9}, {"top_p": 0.3}, {"top_k": 70_000, "top_p": 0.5}):
        assert_drawn(logits, 0.7, *sample(logits, uniform=0.7, **settings), **settings)


@hypothesis.settings(max_examples=400)
@hypothesis.given(filtered_rows())
def test_any_scale_and_filters_match_the_reference(case):
    row, filters = case
    for uniform in 0.01, 0.43, 0.95:
        assert_drawn(row, uniform, *sample(row, uniform=uniform, **filters), **filters)


@pytest.mark.parametrize(
    ("logits", "temperature", "uniform", "probability"),
    [
        (np.float32([0, 1e-38]), 1e-100, 0.01, 1),
        (np.float32([3e38, -3e38]), 3e38, 0.95, 1 / (1 + np.e**2)),
        (np.float64([1e308, -1e308]), 1e308, 0.95, 1 / (1 + np.e**2)),
        (np.float64([0, 5e-324]), 5e-324, 0.3, 1 / (1 + np.e**-1)),
    ],
)
def test_the_ends_of_the_range(logits, temperature, uniform, probability):
    index, logprob = sample(logits, temperature=temperature, uniform=uniform)
    assert (index, np.exp(logprob)) == (1, pytest.approx(probability))


def test_a_subnormal_logit_counts_while_the_cpu_flushes_them(torch):
    logits = np.float32([0, 1e-38])
    torch.set_flush_denormal(True)
    try:
        assert sample(logits, temperature=1e-100, uniform=0.01) == (1, 0)
    finally:
        torch.set_flush_denormal(False)


def test_another_thread_may_write_the_logits():
    random, done = np.random.default_rng(5), threading.Event()
    versions = (random.normal(size=(3, 2, 100_000)) * [[[1]], [[500]], [[0]]] - 200).astype("f4")
    versions[1, :, 1::2] = -np.inf
    logits = versions[0].copy()

    def write():
        while not done.is_set():
            for version in versions:
                np.copyto(logits, version)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        for settings in [*SETTINGS, {"temperature": 0}, {"top_k": 70_000, "top_p": 0.9}] * 6:
            indices, logprobs = sample(logits, rng=random, **settings)
            assert ((indices >= 0) & (indices < 100_000) & np.isfinite(logprobs)).all()
            assert filter_logits(logits, **settings).shape == logits.shape
            assert np.isfinite(top_logprobs(logits, 3).logsumexp).all()
    finally:
        done.set()
        writer.join()


def reachable(logits, **settings):
    """Return the tokens that an even sweep of draws meets."""
    uniform = np.linspace(0, ALMOST_ONE, 2000)
    rows = np.broadcast_to(np.float32(logits), (len(uniform), len(logits)))
    return np.unique(sample(rows, uniform=uniform, **settings).indices).tolist()


def test_ties_at_a_cut_go_to_the_lower_index():
    assert reachable([1, 2, 1, 1, 0], top_k=3) == [0, 1, 2]
    assert reachable([0, -0.0, 0, -0.0], top_p=0.5) == [0, 1]
    assert reachable(np.zeros(1000), top_p=0.6005) == list(range(601))
    assert reachable([3, 1, 3, 2], min_p=1) == [0, 2]


def test_the_cut_follows_the_logits_where_their_probabilities_round_alike():
    assert reachable([0.1, np.nextafter(*np.float32([0.1, 1])), 0.1, 0], top_p=0.2) == [1]
    assert reachable(np.arange(1000), temperature=1e30, top_p=0.0095) == list(range(990, 1000))


def test_top_p_is_normalised_after_top_k_and_before_min_p():
    logits = np.log([0.4, 0.3, 0.2, 0.1])
    assert reachable(logits, top_k=2, top_p=0.5) == [0]
    assert reachable(logits, min_p=0.6, top_p=0.5) == [0, 1]


def test_extreme_settings_and_logits():
    assert reachable([0, -np.inf, 1, -np.inf], temperature=1e300) == [0, 2]
    assert reachable([5, 7, 7, 6], temperature=5e-324) == [1, 2]
    assert reachable([-3e38, 3e38, 0], top_p=1, min_p=0, top_k=2**62) == [1]
    assert reachable([1, 2, 2], top_p=5e-324) == [1]


def test_the_servers_spellings():
    assert reachable([1, 2, 0], top_k=0) == reachable([1, 2, 0], top_k=-1) == [0, 1, 2]
    assert reachable([1, 2, 2], top_p=0) == [1]


@pytest.mark.parametrize("shape", [(), (1,), (3,), (2, 1), (1, 3), (2, 3, 1), (2, 1, 1), (1, 1, 1)])
def test_options_broadcast_to_the_rows(shape):
    random = np.random.default_rng(6)
    logits, own = random.normal(size=(2, 3, 50)), shape[:2]
    options = {name: random.random(shape) for name in ("temperature", "top_p", "min_p", "uniform")}
    options["top_k"] = random.integers(-1, 9, shape)
    whole = {name: np.broadcast_to(np.reshape(one, own), (2, 3)) for name, one in options.items()}
    np.testing.assert_equal(sample(logits, **options), sample(logits, **whole))


def test_temperature_zero_takes_the_first_best():
    indices, logprobs = sample([[1.0, 3, 3], [2, 2, -np.inf]], temperature=0, top_p=0.5)
    assert (indices.tolist(), logprobs.tolist()) == ([1, 0], [0, 0])


def test_float64_keeps_its_precision():
    logits = np.random.default_rng(2).normal(1e6, 3, 5000)
    index, logprob = sample(logits, uniform=0.4, temperature=0.7)
    assert logprob == pytest.approx(np.log(distribution(logits, 0.7)[index]), abs=1e-12)


def test_each_row_has_its_own_parameters_in_any_layout():
    random = np.random.default_rng(3)
    logits = random.normal(0, 2, (700, 4, 6)).astype(np.float32).T[:, ::-1]
    shape = logits.shape[:-1]
    settings = {
        "temperature": random.choice([0, 0.5, 2], shape),
        "top_k": random.choice([1, 9, 9, 800], shape).astype(np.uint16),
        "top_p": np.asfortranarray(random.choice([0.3, 0.9, 1], shape)),
        "min_p": random.choice([0, 0.1], shape).tolist(),
    }
    uniform = random.random(shape)
    indices, logprobs = sample(logits, uniform=uniform, **settings)
    for row in np.ndindex(shape):
        own = {name: np.asarray(values)[row].item() for name, values in settings.items()}
        assert_drawn(logits[row], uniform[row], indices[row], logprobs[row], **own)


@pytest.mark.parametrize("settings", [{}, {"top_k": 12}, {"top_p": 0.8}, {"min_p": 0.1}], ids=str)
def test_frequencies_pass_a_chi_square_test(settings):
    logits, draws = np.random.default_rng(4).normal(size=40).astype(np.float32), 100_000
    indices = sample(np.broadcast_to(logits, (draws, 40)), rng=5, **settings).indices
    counts, expected = np.bincount(indices, minlength=40), draws * distribution(logits, **settings)
    kept = expected > 0
    assert not counts[~kept].any()
    freedom = kept.sum() - 1
    statistic = ((counts - expected)[kept] ** 2 / expected[kept]).sum()
    assert statistic < freedom + 4 * np.sqrt(2 * freedom)


def test_numpy_sources_of_randomness():
    logits = np.zeros((50, 1000))
    wanted = sample(logits, uniform=np.random.default_rng(7).random(50)).indices
    for rng in (7, np.int32(7), np.random.default_rng(7)):
        assert np.array_equal(sample(logits, rng=rng).indices, wanted)
    np.random.seed(7)
    first, second = sample(logits).indices, sample(logits).indices
    np.random.seed(7)
    assert np.array_equal(sample(logits).indices, first)
    assert not np.array_equal(first, second)


@pytest.mark.parametrize("rows", [(), (1,), (50,)])
def test_torch_sources_of_randomness(rows, torch):
    logits = torch.zeros(*rows, 100_000, dtype=torch.bfloat16, requires_grad=True)
    torch.manual_seed(7)
    first, second = sample(logits), sample(logits)
    assert (first.indices.dtype, first.logprobs.dtype) == (torch.int64, torch.float32)
    assert first.indices.shape == first.logprobs.shape == rows
    assert not torch.equal(first.indices, second.indices)
    assert torch.equal(sample(logits, rng=torch.Generator().manual_seed(7)).indices, first.indices)
    torch.manual_seed(7)
    assert torch.equal(sample(logits).indices, first.indices)


def test_a_requests_tokens_do_not_depend_on_its_batch(torch):
    def generators():
        of_torch = [torch.Generator().manual_seed(seed) for seed in (2, 3)]
        return [np.random.default_rng(1), *of_torch, np.random.RandomState(4)]

    logits, together, alone = torch.zeros(4, 1000), generators(), generators()
    for temperature in 1, 0, 1:
        batch = sample(logits, rng=together, temperature=temperature).indices.tolist()
        assert batch == [sample(logits[0], rng=g, temperature=temperature).indices for g in alone]
    first = sample(logits, rng=generators()).indices
    assert sample(logits, rng=generators()[::-1]).indices.equal(first.flip(0))
    for rng in generators(), [generators()[:2], generators()[2:]]:
        assert sample(logits.view(2, 2, -1), rng=rng).indices.flatten().equal(first)
    assert sample(logits[:2], rng=(1, None)).indices[0] == first[0]


@pytest.mark.parametrize("fault", [{"top_p": 7}, {"top_k": [1] * 9}, {"logits": np.nan}], ids=str)
@pytest.mark.parametrize("as_torch", [False, True])
def test_a_refused_call_draws_nothing(fault, as_torch, torch):
    options = dict(fault)
    good = torch.zeros(2, 1000) if as_torch else np.zeros((2, 1000))
    bad = good + options.pop("logits", 0)
    for make in (
        lambda: None,
        lambda: np.random.default_rng(1),
        lambda: np.random.Generator(np.random.MT19937(1)),
        lambda: np.random.RandomState(1),
        lambda: torch.Generator().manual_seed(1),
        lambda: [np.random.default_rng(1)] * 2,
    ):
        tokens = []
        for refusals in 0, 2:
            np.random.seed(1)
            torch.manual_seed(1)
            rng = make()
            for _ in range(2):  # The Mersenne Twister refills its state in the first round.
                for _ in range(refusals):
                    with pytest.raises(pypto.ParameterError):
                        sample(bad, rng=rng, **options)
                tokens.append(sample(good, rng=rng).indices.tolist())
        assert tokens[:2] == tokens[2:]


def test_torch_parameters(torch):
    logits = torch.tensor([[0.0, 1, 2], [2, 1, 0]])
    result = sample(
        logits,
        temperature=torch.tensor([0, 1], dtype=torch.bfloat16),
        top_k=torch.tensor(2),
        uniform=torch.tensor([0.1, 0.99]),
    )
    assert result.indices.tolist() == [2, 1]


def test_an_empty_batch():
    assert sample(np.zeros((3, 0, 5)), top_k=2).indices.shape == (3, 0)
    for name in "temperature", "top_k", "top_p", "min_p", "uniform":
        assert sample(np.zeros((0, 5)), **{name: []}).indices.shape == (0,)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("settings", [{}, {"top_k": 5}, {"temperature": 0}], ids=str)
@pytest.mark.parametrize(
    ("where", "value", "words"),
    [(777, np.nan, "NaN"), (999, np.inf, "+inf"), (slice(None), -np.inf, "only -inf")],
)
def test_a_row_without_a_distribution_is_named(where, value, words, settings, dtype):
    logits = np.zeros((6, 1000), dtype)
    logits[4, where] = value
    with pytest.raises(pypto.ParameterError, match=f"row 4 .*{re.escape(words)}"):
        sample(logits, **settings)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"temperature": -1}, pypto.ParameterError, "temperature=-1"),
        ({"temperature": np.inf}, pypto.ParameterError, "temperature=+Inf"),
        ({"temperature": [1, np.nan]}, pypto.ParameterError, "temperature=NaN in row 1"),
        ({"temperature": "1"}, TypeError, "temperature"),
        ({"temperature": 10**400}, pypto.ParameterError, "temperature"),
        ({"top_k": -2}, pypto.ParameterError, "top_k=-2"),
        ({"top_k": [1, -2]}, pypto.ParameterError, "top_k=-2 in row 1"),
        ({"top_k": 2.0}, TypeError, "top_k"),
        ({"top_k": True}, TypeError, "top_k"),
        ({"top_p": -0.5}, pypto.ParameterError, "top_p=-0.5"),
        ({"top_p": 1.5}, pypto.ParameterError, "top_p=1.5"),
        ({"top_p": [0.5] * 3}, pypto.ParameterError, "top_p has the shape [3]"),
        ({"min_p": -0.1}, pypto.ParameterError, "min_p=-0.1"),
        ({"uniform": [0, 1]}, pypto.ParameterError, "uniform=1 in row 1"),
        ({"uniform": 0.5, "rng": 1}, pypto.ParameterError, "both"),
        ({"rng": -1}, pypto.ParameterError, "rng=-1"),
        ({"top_p": np.ones((2, 5))}, pypto.ParameterError, "top_p has the shape [2, 5]"),
        ({"rng": [1, 2, 3]}, pypto.ParameterError, "a list of 3"),
        ({"rng": [1, "2"]}, TypeError, "rng"),
        ({"rng": 0.5}, TypeError, "rng"),
        ({"logits": np.zeros((2, 0))}, pypto.ParameterError, "[2, 0]"),
        ({"logits": np.float32(1)}, pypto.ParameterError, "[]"),
        ({"logits": [1, 2]}, pypto.DTypeError, "int64"),
    ],
)
def test_refusals(arguments, error, words):
    with pytest.raises(error, match=re.escape(words)):
        sample(**{"logits": np.zeros((2, 5)), **arguments})
