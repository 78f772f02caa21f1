"""pypto.topk beside the five peers and the read floor, on one case."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from . import highway
from .cases import Case
from .contender import Contender
from .floor import READ
from .ours import TOPK
from .peers import FAISS, NUMPY, ONNX_RUNTIME, TORCH
from .report import Verdict, at_least

PEERS = (highway.HIGHWAY, TORCH, NUMPY, ONNX_RUNTIME, FAISS)
LEAST_SPEEDUP = 1.5
# This close to the read floor, no exact method could be much faster.
AT_THE_FLOOR = 1.5


def available_peers() -> list[Contender]:
    return [peer for peer in PEERS if peer is not highway.HIGHWAY or highway.prepare()]


def missing_peers() -> list[str]:
    """Return a warning for a report, if its speed-ups leave out the strongest peer."""
    return [] if highway.prepare() else ["Highway was missing, so the speed-ups are too high."]


@dataclass(frozen=True)
class Result:
    case: Case
    times: dict[str, float]  # by contender

    @property
    def fastest_peer(self) -> str:
        return min((p.name for p in PEERS if p.name in self.times), key=self.times.__getitem__)

    @property
    def speedup(self) -> float:
        return self.times[self.fastest_peer] / self.times[TOPK.name]

    @property
    def reads(self) -> float:
        return self.ours_over(READ.name)

    def ours_over(self, other: str) -> float:
        return self.times[TOPK.name] / self.times[other]


def each_is_ahead(results: Iterable[Result]) -> list[Verdict]:
    speedups = {r.case.name: r.speedup for r in results if r.reads > AT_THE_FLOOR}
    return at_least(f"Each speed-up, unless within {AT_THE_FLOOR} reads", LEAST_SPEEDUP, speedups)
