"""`host.sample`, its sources of randomness, and its adapter for transformers."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._core import arguments, arrays
from .._core.dynamo import opaque
from .._core.enums import DataType
from .._core.errors import ParameterError
from .._core.native import go
from ._job import INT64, empty, integers, read, reals, widened

if TYPE_CHECKING:
    import torch
    from numpy.typing import ArrayLike

_Shape = tuple[int, ...]


class SampleResult(NamedTuple):
    """The token drawn from each row, and the logarithm of its probability among those kept."""

    indices: Any
    logprobs: Any


@opaque
def sample(
    logits: ArrayLike,
    *,
    temperature: ArrayLike = 1.0,
    top_k: ArrayLike | None = None,
    top_p: ArrayLike | None = None,
    min_p: ArrayLike | None = None,
    rng: np.random.Generator | torch.Generator | int | None = None,
    uniform: ArrayLike | None = None,
) -> SampleResult:
    """Draw one token from each row of logits along the last axis.

    The first four options apply in their order. Each is a number, or an array with one for each
    row. The results are shaped as the logits without their last axis, and carry no gradient.

    temperature: divides the logits. 0 takes the first best token.
    top_k: keeps exactly so many of the best tokens; the lower index wins a tie.
    top_p: keeps the fewest best tokens whose probabilities reach it.
    min_p: keeps the tokens with at least this share of the best one's probability.
    rng: a generator of NumPy or torch, or a seed. Without it, a tensor follows
        `torch.manual_seed` and anything else `np.random.seed`.
    uniform: instead of rng, each row's draw from [0, 1). It picks among the kept tokens in the
        order of their indices.
    """
    as_torch = arrays.is_torch(logits)
    data, element, shape = read("logits", logits)
    rows, wide = shape[:-1], widened(element)
    temperatures = _per_row("temperature", temperature, rows)
    top_ks = sys.maxsize if top_k is None else _per_row("top_k", top_k, rows, int)
    top_ps = 1.0 if top_p is None else _per_row("top_p", top_p, rows)
    min_ps = 0.0 if min_p is None else _per_row("min_p", min_p, rows)
    if uniform is None:
        uniform = _draw(rng, rows, as_torch)
    elif rng is not None:
        raise ParameterError("both rng and uniform are given; leave one of them out")
    uniforms = _per_row("uniform", uniform, rows)
    indices, logprobs = empty(as_torch, rows, INT64), empty(as_torch, rows, wide)
    go.Sample(data, temperatures, top_ks, top_ps, min_ps, uniforms, indices, logprobs)
    return tuple.__new__(SampleResult, (indices, logprobs))


def _per_row(name: str, value: Any, rows: _Shape, kind: Any = float) -> Any:
    """Return a parameter as Go takes it: a number for all rows, or a private array."""
    if type(value) is kind and abs(value) < sys.maxsize:
        return value
    if isinstance(value, (int, float, str)):
        return (arguments.integer if kind is int else arguments.real)(name, value)
    array = integers(name, value) if kind is int else reals(name, value, DataType.DT_DOUBLE)
    if not array.ndim:
        return array.item()
    if array.shape != rows:
        raise ParameterError(
            f"{name} has the shape {list(array.shape)}; give one number, or one for each row, "
            f"in the shape {list(rows)}"
        )
    return array


def _draw(rng: Any, rows: _Shape, as_torch: bool) -> Any:
    """Return a float64 from [0, 1) for each row."""
    if rng is None:
        return _draw_with_torch(None, rows) if as_torch else np.random.random(rows)
    if isinstance(rng, getattr(sys.modules.get("torch"), "Generator", ())):
        return _draw_with_torch(rng, rows)
    if isinstance(rng, np.random.Generator | np.random.RandomState):
        return rng.random(rows)
    if isinstance(rng, bool) or not isinstance(rng, int | np.integer):
        raise TypeError(
            f"rng must be a Generator of NumPy or torch or an int, not {arguments.described(rng)}"
        )
    if rng < 0:
        raise ParameterError(f"rng={rng} is no seed; use 0 or more")
    return np.random.default_rng(rng).random(rows)


def _draw_with_torch(generator: torch.Generator | None, rows: _Shape) -> Any:
    if generator is not None and generator.device.type != "cpu":
        raise ParameterError(f"rng is on the device {generator.device}; use torch.Generator()")
    draws = empty(True, rows, DataType.DT_DOUBLE).uniform_(generator=generator)
    return draws.item() if rows in ((), (1,)) else draws


class LogitsSampler:
    """`sample` as the last logits processor of transformers' `generate`.

        model.generate(**inputs, do_sample=False, logits_processor=[LogitsSampler(top_p=0.9)])

    It leaves each sequence one token, scored by its logprob, for greedy search to pick up. The
    options are those of `sample`. A seed starts one stream of draws for all the steps.
    """

    def __init__(
        self,
        *,
        temperature: ArrayLike = 1.0,
        top_k: ArrayLike | None = None,
        top_p: ArrayLike | None = None,
        min_p: ArrayLike | None = None,
        rng: np.random.Generator | torch.Generator | int | None = None,
    ) -> None:
        _draw(rng, (0,), False)  # Refuses a bad one now.
        self._options: dict[str, Any] = {
            "temperature": temperature,
            "top_k": top_k,
            "top_p": top_p,
            "min_p": min_p,
            "rng": np.random.default_rng(rng) if isinstance(rng, int | np.integer) else rng,
        }

    def __call__(self, input_ids: object, scores: torch.Tensor) -> torch.Tensor:
        indices, logprobs = sample(scores, **self._options)
        ruled_out = scores.new_full(scores.shape, -np.inf)
        return ruled_out.scatter_(-1, indices[..., None], logprobs[..., None].to(scores.dtype))
