"""The logits processors inside transformers' `generate`, beside the stock warpers."""

import copy
import re

import numpy as np
import pytest

import pypto
from pypto.host import LogitsFilter, LogitsSampler

FILTERS = {"temperature": 0.8, "top_k": 400, "top_p": 0.9, "min_p": 0.001}


@pytest.fixture(scope="module")
def transformers(extra):
    return extra("transformers")


@pytest.fixture(scope="module")
def model(transformers):
    """A model whose own settings would filter a second time."""
    model = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    model.generation_config.update(
        do_sample=True, temperature=0.3, top_k=5, top_p=0.5, min_p=0.2, pad_token_id=50256
    )
    return model


def generate(torch, model, steps=4, **settings):
    torch.manual_seed(0)
    prompt = torch.tensor([[7454, 2402, 257, 640]])  # "Once upon a time"
    return model.generate(
        prompt, max_new_tokens=steps, return_dict_in_generate=True, output_scores=True, **settings
    )


def generate_both(torch, model, min_keep=1, **settings):
    """Demand the same tokens and scores from the warpers and from ours, and return our output."""
    filtering = LogitsFilter(**FILTERS, min_keep=min_keep).for_generate()
    stock, ours = (generate(torch, model, **one, **settings) for one in (FILTERS, filtering))
    assert ours.sequences.equal(stock.sequences)
    torch.testing.assert_close(ours.scores, stock.scores)
    return ours


def test_scores_match_whatever_the_models_own_settings(torch, model):
    assert max(step.isfinite().sum() for step in generate_both(torch, model).scores) > 5


def test_a_watermark_is_detected(torch, transformers, model):
    mark = transformers.WatermarkingConfig(bias=8.0)
    tokens = generate_both(torch, model, steps=10, watermarking_config=mark).sequences
    detector = transformers.WatermarkDetector(model.config, "cpu", mark)
    assert detector(tokens[:, 3:], return_dict=True).z_score[0] > 3


def test_sampled_beams_match(torch, model):
    ours = generate_both(torch, model, min_keep=2, num_beams=2, num_return_sequences=2)
    assert (ours.sequences_scores > -20).all()


def test_a_draft_models_tokens_are_judged_by_the_filtered_scores(torch, transformers, model):
    # The stock code filters a draft twice, so it draws other tokens from the same distribution.
    draft = copy.deepcopy(model)
    draft.generation_config = transformers.GenerationConfig(pad_token_id=50256)
    filtering = LogitsFilter(**FILTERS).for_generate()
    output = generate(torch, model, **filtering, assistant_model=draft, output_logits=True)
    warpers = transformers.LogitsProcessorList(
        [
            transformers.TemperatureLogitsWarper(FILTERS["temperature"]),
            transformers.TopKLogitsWarper(FILTERS["top_k"]),
            transformers.TopPLogitsWarper(FILTERS["top_p"]),
            transformers.MinPLogitsWarper(FILTERS["min_p"]),
        ]
    )
    scores = torch.cat(output.scores)
    torch.testing.assert_close(scores, warpers(None, torch.cat(output.logits)))
    assert scores.gather(1, output.sequences[0, 4:, None]).isfinite().all()


@pytest.mark.parametrize("processor", [LogitsFilter, LogitsSampler])
@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"top_p": 7}, pypto.ParameterError, "top_p=7"),
        ({"temperature": [1, -1]}, pypto.ParameterError, "temperature=-1 in row 1"),
        ({"top_k": 2.5}, TypeError, "top_k"),
        ({"min_p": "0"}, TypeError, "min_p"),
    ],
)
def test_options_are_checked_when_a_processor_is_made(processor, options, error, words):
    with pytest.raises(error, match=re.escape(words)):
        processor(**options)


def test_so_are_the_options_of_only_one():
    with pytest.raises(pypto.ParameterError, match="min_keep=0"):
        LogitsFilter(min_keep=0)
    with pytest.raises(TypeError, match="rng"):
        LogitsSampler(rng=[0.5])


def test_the_sampler_draws_what_sample_does(torch, transformers):
    torch.manual_seed(0)
    sizes = {"vocab_size": 99, "n_embd": 8, "n_layer": 1, "n_head": 1}
    config = transformers.GPT2Config(**sizes, bos_token_id=None, eos_token_id=None)
    output = (
        transformers.GPT2LMHeadModel(config)
        .eval()
        .generate(
            torch.tensor([[1, 2], [3, 4]]),
            max_new_tokens=5,
            do_sample=False,
            logits_processor=[LogitsSampler(top_k=[3, 50], top_p=0.9, rng=7)],
            return_dict_in_generate=True,
            output_logits=True,
            output_scores=True,
        )
    )
    random = np.random.default_rng(7)
    steps = zip(output.sequences[:, 2:].T, output.logits, output.scores, strict=True)
    for tokens, logits, scores in steps:
        wanted = pypto.host.sample(logits, top_k=[3, 50], top_p=0.9, rng=random)
        assert torch.equal(tokens, wanted.indices)
        assert torch.equal(scores.amax(-1), wanted.logprobs)
