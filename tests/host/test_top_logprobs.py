import re

import hypothesis
import numpy as np
import pytest
from hypothesis import strategies as st
from logit_references import best_first, filtered_rows, powers

import pypto
from pypto.host import top_logprobs


@hypothesis.settings(max_examples=300)
@hypothesis.given(filtered_rows(), st.sampled_from([0, 1, 5, 20, 3000]))
def test_any_row_matches_the_reference(case, k):
    row, k = case[0], min(k, len(case[0]))
    logprobs, indices, logsumexp = top_logprobs(row, k)
    wide, tolerance = ("f8", 1e-13) if row.dtype == "f8" else ("f4", 1e-6)
    assert (logprobs.dtype, indices.dtype, logsumexp.dtype) == (wide, "i8", wide)
    np.testing.assert_array_equal(indices, best_first(row.astype(np.float64))[:k])
    logs = powers(row, 1)
    total = np.log(np.exp(logs).sum())
    np.testing.assert_allclose(logprobs, logs[indices] - total, tolerance, tolerance)
    np.testing.assert_allclose(logsumexp, float(row.max()) + total, tolerance, tolerance)


def test_rows_in_any_layout_match_each_row_alone():
    logits = np.random.default_rng(0).normal(size=(12, 70, 5)).astype(np.float16).T[::-1]
    found = top_logprobs(logits, np.int8(3))
    for row in np.ndindex(5, 70):
        np.testing.assert_equal([part[row] for part in found], list(top_logprobs(logits[row], 3)))
    assert [part.shape for part in top_logprobs(logits[:0], 3)] == [(0, 70, 3)] * 2 + [(0, 70)]


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")  # Forward mode calls it.
def test_values_and_derivatives_are_torchs(torch):
    torch.manual_seed(0)
    logits = torch.randn(2, 128_256, dtype=torch.float64)
    logits[1, 2:] = -np.inf

    def ours(x):
        logprobs, _, logsumexp = top_logprobs(x, 2)
        return logprobs, logsumexp

    def stock(x):
        return x.log_softmax(-1).topk(2).values, x.logsumexp(-1)

    tangent = torch.randn_like(logits)
    torch.testing.assert_close(*(torch.func.jvp(f, (logits,), (tangent,)) for f in (ours, stock)))
    outputs = [f(logits.requires_grad_()) for f in (ours, stock)]
    upstream = [torch.randn_like(part) for part in outputs[0]]
    torch.testing.assert_close(*(torch.autograd.grad(out, logits, upstream) for out in outputs))
    assert top_logprobs(logits[1], 3).logprobs[2] == -np.inf


@pytest.mark.parametrize("level", [1e5, -1e9, 3e38, float(np.finfo("f4").min)])
def test_gradients_do_not_depend_on_the_logits_level(level, torch):
    logits = (torch.tensor([1.0, 0, 0, -np.inf]) + level).requires_grad_()
    found = top_logprobs(logits, 2)
    (gradient,) = torch.autograd.grad(found.logprobs[0] + 3 * found.logsumexp, logits)
    torch.testing.assert_close(gradient, torch.eye(4)[0] + 2 * logits.softmax(-1))


@pytest.mark.parametrize(
    ("logits", "k", "error", "words"),
    [
        (np.zeros(5), 6, pypto.ParameterError, "k=6"),
        (np.zeros(5), -1, pypto.ParameterError, "k=-1"),
        (np.zeros(5), 2**60, pypto.ParameterError, "0 to 5"),
        (np.zeros(5), 1.0, TypeError, "k"),
        ([[0, 1], [0, np.nan]], 0, pypto.ParameterError, "row 1 of logits holds a NaN"),
        ([0, np.inf], 1, pypto.ParameterError, "+inf"),
        ([-np.inf] * 2, 1, pypto.ParameterError, "only -inf"),
        (np.float32(0), 0, pypto.ParameterError, "[]"),
        ([1, 2], 1, pypto.DTypeError, "int64"),
    ],
)
def test_refusals(logits, k, error, words):
    with pytest.raises(error, match=re.escape(words)):
        top_logprobs(logits, k)
