"""Generate text with transformers' own warpers and with our filter, and time it from end to end.

Needs the `examples` extra. The first run downloads the model, about 350 MB, from huggingface.co.
"""

import argparse
from functools import partial
from typing import Any

import torch
from _timing import compare
from transformers import AutoModelForCausalLM, AutoTokenizer

import pypto


def stock(generate: Any, **settings: Any) -> Any:
    return generate(do_sample=True, **settings)


def filtered(generate: Any, **settings: Any) -> Any:
    return generate(**pypto.host.LogitsFilter(**settings).for_generate())


def sampled(generate: Any, **settings: Any) -> Any:
    """Draw the token too. That is a little faster, but defeats watermarks, scores and beams."""
    return generate(do_sample=False, logits_processor=[pypto.host.LogitsSampler(**settings)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="Once upon a time, there was")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a name or a folder")
    parser.add_argument("--steps", type=int, default=16)
    parser.add_argument("-k", type=int, default=50, help="top-k; 0 keeps all")
    parser.add_argument("-p", type=float, default=0.9, help="top-p")
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()

    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(arguments.model)
    model: Any = AutoModelForCausalLM.from_pretrained(arguments.model)
    generate = partial(
        model.generate,
        **tokenizer([arguments.prompt] * arguments.batch, return_tensors="pt"),
        min_new_tokens=arguments.steps,
        max_new_tokens=arguments.steps,
        pad_token_id=tokenizer.eos_token_id,
    )
    briefly = partial(generate, min_new_tokens=3, max_new_tokens=3)
    greedy = briefly(do_sample=False)
    assert all(torch.equal(ours(briefly, top_k=1), greedy) for ours in (filtered, sampled))
    print("With top_k=1 the tokens match greedy search.")

    settings = {"top_k": arguments.k, "top_p": arguments.p}
    print(tokenizer.decode(filtered(generate, **settings)[0]))
    print(f"A batch of {arguments.batch}, {arguments.steps} new tokens each:")
    programs = {
        "transformers": partial(stock, generate, **settings),
        "pypto.host.LogitsFilter": partial(filtered, generate, **settings),
        "pypto.host.LogitsSampler": partial(sampled, generate, **settings),
    }
    compare(programs, arguments.rounds)


if __name__ == "__main__":
    main()
