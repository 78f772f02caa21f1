"""Sample text from distilgpt2 with top-k sampling, and compare every step with torch.topk.

Needs the `examples` extra. The first run downloads the model, about 350 MB, from huggingface.co.
"""

import argparse
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import pypto


def sample(logits: torch.Tensor, k: int) -> torch.Tensor:
    """Draw the next token of each sequence from its k likeliest."""
    values, indices = pypto.host.topk(logits, k)

    # torch leaves the order of ties open, so its indices may differ where its values may not.
    assert torch.equal(values, torch.topk(logits, k).values)
    assert torch.equal(values, logits.gather(-1, indices))

    return indices.gather(-1, torch.multinomial(values.softmax(-1), 1))


@torch.inference_mode()
def generate(model: Any, tokens: torch.Tensor, steps: int, k: int) -> torch.Tensor:
    """Return the tokens with `steps` more."""
    unseen, cache = tokens, None
    for _ in range(steps):
        output = model(unseen, past_key_values=cache, use_cache=True)
        unseen, cache = sample(output.logits[:, -1], k), output.past_key_values
        tokens = torch.cat([tokens, unseen], -1)
    return tokens


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="The quickest way to sort a list is")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a name or a folder")
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("-k", type=int, default=50)
    arguments = parser.parse_args()

    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(arguments.model)
    model = AutoModelForCausalLM.from_pretrained(arguments.model)
    prompt = tokenizer(arguments.prompt, return_tensors="pt").input_ids
    print(tokenizer.decode(generate(model, prompt, arguments.steps, arguments.k)[0]))
    print(f"The values match torch.topk's at all {arguments.steps} steps.")


if __name__ == "__main__":
    main()
