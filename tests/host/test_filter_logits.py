import re

import hypothesis
import numpy as np
import pytest
from host_cases import FLOATS
from hypothesis import strategies as st
from logit_references import PATTERNS, SETTINGS, assert_kept, filtered_rows, powers
from ml_dtypes import finfo

import pypto
from pypto.host import filter_logits, sample

MASKED = -np.inf


@hypothesis.settings(max_examples=600)
@hypothesis.given(filtered_rows(), st.sampled_from([1, 1, 2, 7, 1000]))
def test_any_scale_and_filters_match_the_reference(case, min_keep):
    row, filters = case
    filtered = filter_logits(row, min_keep=min_keep, **filters)
    assert filtered.dtype == row.dtype
    kept, limits = assert_kept(row, filtered, min_keep=min_keep, **filters), finfo(row.dtype)
    with np.errstate(over="ignore"):
        wanted = row[kept].astype(np.float64) / (filters["temperature"] or 1)
    if abs(wanted).max() > float(limits.max):
        wanted = np.maximum(powers(row, filters["temperature"])[kept], float(limits.min))
    tolerances = 2 * float(limits.eps), float(limits.smallest_subnormal)
    np.testing.assert_allclose(filtered[kept].astype(np.float64), wanted, *tolerances)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_large_vocabulary_keeps_what_sample_draws(pattern):
    row = PATTERNS[pattern](np.random.default_rng(1), 50_257).astype(np.float32)
    for settings in [*SETTINGS, {"top_k": 30_000}, {"top_k": 30_000, "top_p": 0.99}]:
        kept = assert_kept(row, filter_logits(row, **settings), **settings)
        drawn = sample(np.broadcast_to(row, (8, len(row))), rng=0, **settings).indices
        assert np.isin(drawn, kept).all()


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_the_quotients_are_torchs(dtype, torch):
    logits = (torch.randn(3, 2001) * 9).to(getattr(torch, dtype)).requires_grad_()
    filtered = filter_logits(logits, temperature=0.7)
    assert filtered.equal(logits / 0.7)
    assert not filtered.requires_grad


@pytest.mark.parametrize(
    ("logits", "options", "wanted"),
    [
        ([1, 3, 3, 2], {"temperature": 0}, [MASKED, 3, MASKED, MASKED]),
        ([1, 3, 3, 2], {"temperature": 0, "min_keep": 3}, [MASKED, 3, 3, 2]),
        ([1, 3, 3, 2], {"top_p": 0, "temperature": 2}, [MASKED, 1.5, MASKED, MASKED]),
        ([1, 1, 9, 1], {"min_p": 0.5, "min_keep": 2}, [1, MASKED, 9, MASKED]),
        ([MASKED, 0, MASKED], {"top_p": 0.1, "min_keep": 9}, [MASKED, 0, MASKED]),
        ([0, -500, -1e4], {}, [0, -500, -1e4]),
        ([6e4, 59968, -6e4], {"temperature": 0.5}, [0, -64, -65504]),
        ([-6e4, -59968], {"temperature": 0.5}, [-64, 0]),
        ([4, 2, -6e4], {"temperature": 0.5, "top_k": 2}, [8, 4, MASKED]),
    ],
)
def test_edges(logits, options, wanted):
    assert filter_logits(np.float16(logits), **options).tolist() == wanted


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_each_row_has_its_own_options_in_any_layout(dtype):
    random = np.random.default_rng(3)
    logits = random.normal(0, 2, (700, 4, 6)).astype(dtype).T[:, ::-1]
    before = logits.copy()
    temperature, top_k = random.choice([0, 0.5, 2], (6, 1, 1)), [0, 9, 9, 600]
    filtered = filter_logits(logits, temperature=temperature, top_k=top_k, top_p=0.9)
    for i, j in np.ndindex(6, 4):
        own = {"temperature": temperature[i].item(), "top_k": top_k[j], "top_p": 0.9}
        assert np.array_equal(filtered[i, j], filter_logits(before[i, j], **own))
    assert np.array_equal(logits, before)
    assert filter_logits(logits[:0], top_k=top_k).shape == (0, 4, 700)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"min_keep": 0}, pypto.ParameterError, "min_keep=0"),
        ({"min_keep": 2.0}, TypeError, "min_keep"),
        ({"top_p": [1, 7]}, pypto.ParameterError, "top_p=7 in row 1"),
        ({"logits": [[0.0], [np.nan]]}, pypto.ParameterError, "row 1 of logits holds a NaN"),
        ({"logits": [MASKED] * 9, "top_k": 2}, pypto.ParameterError, "only -inf"),
        ({"logits": np.zeros((2, 0))}, pypto.ParameterError, "[2, 0]"),
        ({"logits": [1, 2]}, pypto.DTypeError, "int64"),
    ],
)
def test_refusals(arguments, error, words):
    with pytest.raises(error, match=re.escape(words)):
        filter_logits(**{"logits": np.zeros((2, 5)), **arguments})
