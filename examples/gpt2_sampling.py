"""Generate text with transformers' own sampler and with ours, and time both from end to end.

Needs the `examples` extra. The first run downloads the model, about 350 MB, from huggingface.co.
"""

import argparse
from functools import partial
from typing import Any

import torch
from _timing import compare
from transformers import AutoModelForCausalLM, AutoTokenizer

import pypto

SETTINGS: list[dict[str, Any]] = [{"top_k": 50, "top_p": 0.9}, {"temperature": 1.2, "top_p": 0.9}]


def stock(generate: Any, **settings: Any) -> Any:
    return generate(do_sample=True, **{"top_k": 0, **settings})  # Its top_k is 50 unless set.


def ours(generate: Any, **settings: Any) -> Any:
    return generate(do_sample=False, logits_processor=[pypto.host.LogitsSampler(**settings)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="The quickest way to sort a list is")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a name or a folder")
    parser.add_argument("--steps", type=int, default=20)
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
    print(tokenizer.decode(ours(generate, **SETTINGS[0])[0]))
    assert torch.equal(ours(generate, top_k=1), generate(do_sample=False))
    print("With top_k=1 the tokens match greedy search.")

    for settings in SETTINGS:
        print(f"{arguments.batch} sequences of {arguments.steps} new tokens, {settings}:")
        programs = {"transformers": stock, "pypto.host.LogitsSampler": ours}
        compare(
            {name: partial(program, generate, **settings) for name, program in programs.items()},
            arguments.rounds,
        )


if __name__ == "__main__":
    main()
