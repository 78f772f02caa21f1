"""Generate text with transformers' own warpers and with our filter, and time it from end to end.

Then replace the model's last layer with an Index, which finds the best logits without the rest.

Needs the `examples` extra. The first run downloads the model, about 350 MB, from huggingface.co.
"""

import argparse
from functools import partial
from typing import Any

import torch
from _timing import compare
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

import pypto


def stock(generate: Any, **settings: Any) -> Any:
    return generate(do_sample=True, **settings)


def filtered(generate: Any, **settings: Any) -> Any:
    return generate(**pypto.host.LogitsFilter(**settings).for_generate())


def sampled(generate: Any, **settings: Any) -> Any:
    """Draw the token too. That is a little faster, but defeats watermarks, scores and beams."""
    return generate(do_sample=False, logits_processor=[pypto.host.LogitsSampler(**settings)])


@torch.inference_mode()
def stepwise(model: Any, last_layer: Any, tokens: Any, steps: int, **settings: Any) -> Any:
    """Draw from the best logits and tokens that `last_layer` finds for each hidden state."""
    fresh, cache = tokens, DynamicCache(config=model.config)
    for _ in range(steps):
        output = model.base_model(fresh, cache=cache, use_cache=True)
        logits, candidates = last_layer(output.last_hidden_state[:, -1])
        fresh = candidates.gather(1, pypto.host.sample(logits, **settings).indices[:, None])
        tokens = torch.cat([tokens, fresh], 1)
    return tokens


def with_an_index(model: Any, prompt: Any, arguments: argparse.Namespace) -> None:
    head, k, steps = model.get_output_embeddings(), arguments.k or 50, arguments.steps
    index = pypto.host.Index(head.weight, bias=head.bias, copy=False)
    loop = partial(stepwise, model, tokens=prompt.input_ids, steps=steps)
    indexed = partial(loop, partial(index.search, k=k))
    generate = partial(model.generate, **prompt, max_new_tokens=steps, eos_token_id=None)
    assert torch.equal(indexed(temperature=0), generate(do_sample=False))
    print(f"With an Index the greedy tokens match too. One sequence, {steps} new tokens:")
    programs = {
        "transformers": partial(stock, generate, top_k=k, top_p=arguments.p),
        "a loop, with all logits": partial(loop, lambda x: head(x).topk(k), top_p=arguments.p),
        "that loop with an Index": partial(indexed, top_p=arguments.p),
    }
    compare(programs, arguments.rounds)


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
    with_an_index(model, tokenizer([arguments.prompt], return_tensors="pt"), arguments)


if __name__ == "__main__":
    main()
