"""Train a mixture-of-experts layer with DeepSeek-V3's router, in eager torch and with ours.

Needs the `torch` extra. The times are of the whole layer, its experts included.
"""

import argparse
from collections.abc import Callable
from functools import partial

import torch
from _timing import compare
from torch import Tensor, nn

import pypto

EXPERTS, GROUPS, GROUPS_KEPT, EXPERTS_KEPT, SCALE = 256, 8, 4, 8, 2.5

Router = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]


def stock(logits: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
    scores = logits.sigmoid()
    choice = (scores.detach() + bias).view(len(logits), GROUPS, -1)
    groups = choice.topk(2).values.sum(-1).topk(GROUPS_KEPT, sorted=False).indices
    dropped = torch.ones(choice.shape[:-1], dtype=torch.bool).scatter_(-1, groups, False)
    experts = choice.masked_fill(dropped[..., None], -torch.inf).flatten(-2).topk(EXPERTS_KEPT)[1]
    weights = scores.gather(-1, experts)
    return weights / weights.sum(-1, keepdim=True) * SCALE, experts


def ours(logits: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
    return pypto.host.route(
        logits,
        EXPERTS_KEPT,
        score="sigmoid",
        bias=bias,
        groups=GROUPS,
        keep_groups=GROUPS_KEPT,
        scale=SCALE,
    )


class Layer(nn.Module):
    """Each token passes through its chosen experts, and their outputs are mixed."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gate = nn.Linear(width, EXPERTS, bias=False)
        self.bias = torch.randn(EXPERTS) / 100  # Evens out the load; no gradient trains it.
        self.experts = nn.ModuleList(
            nn.Sequential(nn.Linear(width, width // 2), nn.SiLU(), nn.Linear(width // 2, width))
            for _ in range(EXPERTS)
        )

    def forward(self, x: Tensor, router: Router) -> Tensor:
        weights, experts = router(self.gate(x), self.bias)
        order = experts.flatten().argsort()
        tokens, loads = order // EXPERTS_KEPT, experts.flatten().bincount(minlength=EXPERTS)
        shares = zip(
            self.experts, x.index_select(0, tokens).split_with_sizes(loads.tolist()), strict=True
        )
        outputs = torch.cat([expert(share) for expert, share in shares if len(share)])
        return torch.zeros_like(x).index_add(0, tokens, outputs * weights.flatten()[order, None])


def train(layer: Layer, x: Tensor, router: Router) -> tuple[Tensor, Tensor | None]:
    """Run forward and backward, and return the output and the gate's gradient."""
    layer.zero_grad()
    output = layer(x, router)
    output.square().sum().backward()
    return output, layer.gate.weight.grad


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=2048)
    parser.add_argument("--width", type=int, default=128)
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()

    torch.manual_seed(0)
    layer, x = Layer(arguments.width), torch.randn(arguments.tokens, arguments.width)
    torch.testing.assert_close(train(layer, x, ours), train(layer, x, stock), rtol=1e-3, atol=1e-3)
    print("The outputs and the gate's gradients match eager torch.")

    routers = {"eager torch": stock, "pypto.host.route": ours}
    rounds = arguments.rounds
    print(f"{len(x)} tokens, forward and backward:")
    compare({name: partial(train, layer, x, router) for name, router in routers.items()}, rounds)
    with torch.inference_mode():
        for tokens in (x, x[:1]):
            print(f"{len(tokens)} tokens, forward only:" if len(tokens) > 1 else "One token:")
            programs = {name: partial(layer, tokens, router) for name, router in routers.items()}
            compare(programs, rounds)


if __name__ == "__main__":
    main()
