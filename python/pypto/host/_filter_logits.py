"""`host.filter_logits`, and its adapter for transformers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._core.dynamo import is_tracing
from .._core.native import go
from ._filters import check_ranges, for_rows, run_batch
from ._job import Layout, Results, rooms, widened
from ._options import count
from ._torch import is_plain, is_tensor, operator

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from torch import Tensor

# The settings of `generate` that add no warper. Any `min_p` or `top_h` but None would add one.
_NO_WARPERS = {
    "temperature": 1.0,
    "top_k": 0,
    "top_p": 1.0,
    "min_p": None,
    "top_h": None,
    "typical_p": 1.0,
    "epsilon_cutoff": 0.0,
    "eta_cutoff": 0.0,
}


def filter_logits(
    logits: ArrayLike,
    *,
    temperature: ArrayLike = 1.0,
    top_k: ArrayLike | None = None,
    top_p: ArrayLike | None = None,
    min_p: ArrayLike | None = None,
    min_keep: int = 1,
) -> Any:
    """Return `logits / temperature`, with `-inf` at each token that `sample` would not keep.

    The result has the logits' shape and dtype, and carries no gradient. If a quotient would
    overflow, its row's maximum is subtracted first. A temperature of 0 divides nothing.

    temperature, top_k, top_p, min_p: as for `sample`.
    min_keep: so many of the best finite tokens stay, whatever the other options say.
    """
    if is_tensor(logits) and not is_tracing() and not is_plain(logits):
        check_ranges(temperature, top_k, top_p, min_p)
    return _filter_logits(logits, temperature, top_k, top_p, min_p, count("min_keep", min_keep))


def _results(logits: Layout, *_: Any) -> Results:
    widened(logits.element)  # Refuses integers.
    return [logits]


@operator(
    "filter_logits(Tensor logits, Tensor? temperature, Tensor? top_k, Tensor? top_p, "
    "Tensor? min_p, SymInt min_keep) -> Tensor",
    _results,
    rows=("logits", "temperature", "top_k", "top_p", "min_p"),
    batch=run_batch,
)
def _filter_logits(logits: Any, *options: Any) -> Any:
    *filters, min_keep = options
    *filters, _ = for_rows(logits, (*filters, None))
    return go.FilterLogits(logits, *filters, min_keep, rooms(_results, logits))[0]


class LogitsFilter:
    """`filter_logits` as a logits processor, in place of transformers' warpers.

        model.generate(**inputs, **LogitsFilter(top_p=0.9).for_generate())

    The options are those of `filter_logits`. Sampled beams want a `min_keep` of one more than the
    number of end tokens, which is what the warpers take.
    """

    def __init__(
        self,
        *,
        temperature: ArrayLike = 1.0,
        top_k: ArrayLike | None = None,
        top_p: ArrayLike | None = None,
        min_p: ArrayLike | None = None,
        min_keep: int = 1,
    ) -> None:
        check_ranges(temperature, top_k, top_p, min_p)
        filter_logits([0.0], min_keep=min_keep)
        self._options: dict[str, Any] = {
            "temperature": temperature,
            "top_k": top_k,
            "top_p": top_p,
            "min_p": min_p,
            "min_keep": min_keep,
        }

    def __call__(self, input_ids: object, scores: Tensor) -> Tensor:
        filtered: Tensor = filter_logits(scores, **self._options)
        return filtered

    def for_generate(self) -> dict[str, Any]:
        """Return the keywords of `generate` that sample through this filter and no stock warper."""
        return {"logits_processor": [self], "do_sample": True, **_NO_WARPERS}
