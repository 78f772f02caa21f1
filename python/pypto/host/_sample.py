"""`host.sample`, and its adapter for transformers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from .._core.arrays import is_torch
from .._core.dynamo import is_tracing, opaque
from .._core.errors import ParameterError
from .._core.native import go
from .._core.torch_private import is_following
from ._draws import Undo, check_drawable, draw, draw_in_graph, stream
from ._filters import check_ranges, for_rows, run_batch
from ._job import INT64, Layout, Results, read, rooms_for, widened
from ._torch import is_plain, is_symbolic, is_tensor, operator

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from torch import Tensor

    from ._draws import Sources

_Options: TypeAlias = Sequence[Any]  # The four filters, and the draws.
_Run: TypeAlias = "Callable[..., SampleResult]"


class SampleResult(NamedTuple):
    """The token drawn from each row, and the logarithm of its probability among those kept."""

    indices: Any
    logprobs: Any


def sample(
    logits: ArrayLike,
    *,
    temperature: ArrayLike = 1.0,
    top_k: ArrayLike | None = None,
    top_p: ArrayLike | None = None,
    min_p: ArrayLike | None = None,
    rng: Sources = None,
    uniform: ArrayLike | None = None,
) -> SampleResult:
    """Draw one token from each row of logits along the last axis.

    The first four options apply in their order. Each is a number, or an array that broadcasts to
    the rows. The results are shaped as the logits without their last axis, and carry no gradient.

    temperature: divides the logits. 0 takes the first best token.
    top_k: keeps exactly so many of the best tokens; the lower index wins a tie. 0 and -1 keep all.
    top_p: keeps the fewest best tokens whose probabilities reach it, and at least one.
    min_p: keeps the tokens with at least this share of the best one's probability.
    rng: a generator of NumPy or torch, a seed, or a list with one for each row. Without it, a
        tensor follows `torch.manual_seed` and anything else `np.random.seed`.
    uniform: instead of rng, each row's draw from [0, 1). It picks among the kept tokens in the
        order of their indices.
    """
    if uniform is not None and rng is not None:
        raise ParameterError("both rng and uniform are given; leave one of them out")
    options = (temperature, top_k, top_p, min_p, uniform)
    if not is_tensor(logits):
        return _sample_array(logits, options, rng)
    if is_plain(logits):
        return _with_draws(_fill, logits, for_rows(logits, options), rng)
    if not is_tracing():
        check_ranges(*options)
    if uniform is None:
        if not (rng is None or type(rng) is int or is_symbolic(rng)) or not _is_recorded(logits):
            return _sample_unusual(logits, options, rng)
        uniform = draw_in_graph(logits, rng)
    return _sample(logits, *options[:4], uniform)


def _is_recorded(logits: Any) -> bool:
    """Report whether a call on a tensor that is not plain may be a step of a graph."""
    return is_tracing() or not is_torch(logits) or is_following() or logits.is_meta


@opaque
def _sample_array(logits: Any, options: _Options, rng: Any) -> SampleResult:
    return _with_draws(_fill, array := read("logits", logits), for_rows(array, options), rng)


@opaque
def _sample_unusual(logits: Any, options: _Options, rng: Any) -> SampleResult:
    """Run a call on a tensor that needs the operator, but draw outside any graph."""
    check_drawable(logits, rng)
    return _with_draws(_sample, logits, options, rng)


def _with_draws(run: _Run, logits: Any, options: _Options, rng: Any) -> SampleResult:
    """Make a call's draws and run it. They are taken back if it is refused."""
    temperature, top_k, top_p, min_p, uniform = options
    undos: list[Undo] = []
    try:
        # Greedy rows need no draws, but the owner of a generator may count on one for each.
        is_greedy = rng is None and type(temperature) in (int, float) and not temperature
        if uniform is None and not is_greedy:
            uniform = draw(rng, tuple(logits.shape)[:-1], type(logits) is not np.ndarray, undos)
        return run(logits, temperature, top_k, top_p, min_p, uniform)
    except Exception:
        for restore, state in reversed(undos):
            restore(state)
        raise


def _results(logits: Layout, *_: Any) -> Results:
    return SampleResult((logits.shape[:-1], INT64), (logits.shape[:-1], widened(logits.element)))


def _fill(logits: Any, temperature: Any, top_k: Any, top_p: Any, min_p: Any, uniform: Any) -> Any:
    kind: type = type(logits)
    both = rooms_for(_results, kind, logits.shape, logits.dtype)
    return go.Sample(logits, temperature, top_k, top_p, min_p, uniform, both)


_sample: _Run = operator(
    "sample(Tensor logits, Tensor? temperature, Tensor? top_k, Tensor? top_p, Tensor? min_p, "
    "Tensor? uniform) -> (Tensor, Tensor)",
    _results,
    rows=("logits", "temperature", "top_k", "top_p", "min_p", "uniform"),
    batch=run_batch,
    returns=SampleResult,
)(lambda logits, *options: _fill(logits, *for_rows(logits, options)))


class LogitsSampler:
    """`sample` as the last logits processor of transformers' `generate`.

        model.generate(**inputs, do_sample=False, logits_processor=[LogitsSampler(top_p=0.9)])

    It leaves each sequence one token, scored by its logprob, for greedy search to pick up. That
    defeats watermarks, scores, beams and draft models, all of which `LogitsFilter` serves. The
    options are those of `sample`. A seed starts one stream of draws for all the steps.
    """

    def __init__(
        self,
        *,
        temperature: ArrayLike = 1.0,
        top_k: ArrayLike | None = None,
        top_p: ArrayLike | None = None,
        min_p: ArrayLike | None = None,
        rng: Sources = None,
    ) -> None:
        check_ranges(temperature, top_k, top_p, min_p)
        self._options: dict[str, Any] = {
            "temperature": temperature,
            "top_k": top_k,
            "top_p": top_p,
            "min_p": min_p,
            "rng": stream(rng),
        }

    def __call__(self, input_ids: object, scores: Tensor) -> Tensor:
        indices, logprobs = sample(scores, **self._options)
        ruled_out = scores.new_full(scores.shape, -np.inf)
        return ruled_out.scatter_(-1, indices[..., None], logprobs[..., None].to(scores.dtype))
