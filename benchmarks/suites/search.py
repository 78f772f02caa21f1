"""Exact search.

`Index.search` and `search` on float32 vectors, in milliseconds, beside the faster of faiss's flat
index and NumPy's product fed to our top-k. Cases read data, metric, queries x items x d, k.
Clustered items lie around 1,000 centres, as far from theirs as that is from the origin. minilm is
sentences from Python's library through all-MiniLM-L6-v2, and distilgpt2 that model's last layer
with its states on such sentences. Near-duplicates, and a k near n, defeat the screen. Bits are
random bytes, and their peer is faiss's binary index. A CPU with AVX-512 runs all again with every
library held to AVX2.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from statistics import geometric_mean
from typing import Any, NamedTuple

import numpy as np

from .. import vectors
from ..check import WrongAnswer
from ..contender import Call
from ..harness import Harness
from ..report import Report, Verdict, at_least, ratio
from ..vectors import Vectors


class _Case(NamedTuple):
    data: str
    metric: str
    queries: int
    items: int
    length: int
    k: int

    @property
    def name(self) -> str:
        return f"{self.data} {self.metric} {self.queries}x{self.items}x{self.length} k{self.k}"

    @property
    def group(self) -> str:
        if self.data == "near-duplicates" or self.k > self.items // 10:
            return "defeated"
        return "bits" if self.data == "bits" else "vectors"


_CASES = [
    _Case("clustered", "dot", 1, 500_000, 48, 10),
    _Case("clustered", "sqeuclidean", 1, 100_000, 384, 10),
    _Case("clustered", "dot", 1, 30_000, 1536, 100),
    _Case("clustered", "cosine", 4, 50_000, 768, 20),
    _Case("clustered", "dot", 16, 200_000, 128, 5),
    _Case("clustered", "sqeuclidean", 32, 100_000, 384, 50),
    _Case("clustered", "cosine", 100, 30_000, 1536, 10),
    _Case("clustered", "dot", 256, 50_000, 768, 100),
    _Case("clustered", "dot", 1000, 100_000, 48, 5),
    _Case("clustered", "sqeuclidean", 1000, 50_000, 100, 100),
    _Case("minilm", "dot", 1, 20_000, 384, 10),
    _Case("minilm", "dot", 32, 20_000, 384, 100),
    _Case("minilm", "dot", 1000, 20_000, 384, 10),
    _Case("distilgpt2", "dot", 1, 50_257, 768, 50),
    _Case("distilgpt2", "dot", 8, 50_257, 768, 5),
    _Case("distilgpt2", "dot", 256, 50_257, 768, 50),
    _Case("near-duplicates", "dot", 256, 30_000, 384, 10),
    _Case("near-duplicates", "sqeuclidean", 256, 30_000, 384, 10),
    _Case("near-duplicates", "dot", 1, 100_000, 128, 10),
    _Case("clustered", "dot", 256, 10_000, 128, 5_000),
    _Case("bits", "hamming", 1, 1_000_000, 32, 10),
    _Case("bits", "hamming", 32, 500_000, 8, 10),
    _Case("bits", "hamming", 32, 200_000, 128, 100),
    _Case("bits", "hamming", 1000, 100_000, 48, 10),
]
# The OpenBLAS inside faiss takes CPUs that are newer than itself for very old ones.
_VARIABLES = {
    "avx512": {"OPENBLAS_CORETYPE": "SkylakeX"},
    "avx2": {"OPENBLAS_CORETYPE": "Haswell", "PYPTO_ISA": "avx2", "FAISS_SIMD_LEVEL": "AVX2"},
}


@lru_cache(1)
def _vectors(case: _Case) -> tuple[Vectors, Vectors]:
    return vectors.queries_and_items(case.data, case.queries, case.items, case.length)


def _unit(case: _Case, rows: Vectors) -> Vectors:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True) if case.metric == "cosine" else rows


def _checked(case: _Case, call: Any, tolerance: float) -> Call:
    """Compare the first query's neighbours with a float64 sort, by their scores."""
    (query, *_), items = _vectors(case)
    if case.metric == "hamming":
        losses = np.unpackbits(items ^ query, axis=1).sum(1, np.int64)
    else:
        losses = -np.einsum("nd,d->n", items, query, dtype=np.float64)
        if case.metric != "dot":
            squares = np.einsum("nd,nd->n", items, items, dtype=np.float64)
            losses = losses / np.sqrt(squares) if case.metric == "cosine" else losses + squares / 2
    found, best = losses[call()[1][0]], np.sort(losses)[: case.k]
    if not np.allclose(found, best, rtol=0, atol=tolerance * np.abs(losses).max()):
        raise WrongAnswer(f"{case.name} gives other neighbours than a float64 sort")
    return call  # type: ignore[no-any-return]


def _ours(case: _Case, indexed: bool) -> Call:
    from pypto import host

    queries, items = _vectors(case)
    metric: Any = case.metric
    if indexed:
        return _checked(case, partial(host.Index(items, metric).search, queries, case.k), 5e-7)
    return _checked(case, partial(host.search, queries, items, case.k, metric), 5e-7)


def _faiss(case: _Case) -> Call:
    import faiss

    queries, items = (_unit(case, rows) for rows in _vectors(case))
    flat = faiss.IndexFlatL2 if case.metric == "sqeuclidean" else faiss.IndexFlatIP
    index = faiss.IndexBinaryFlat(8 * case.length) if case.data == "bits" else flat(case.length)
    index.add(items)
    return _checked(case, partial(index.search, queries, case.k), 1e-5)


def _numpy(case: _Case) -> Call:
    """Lengths are dealt with beforehand, and the scores' memory is used again."""
    from pypto import host

    queries, items = (_unit(case, rows) for rows in _vectors(case))
    if case.metric == "sqeuclidean":
        items = np.c_[items, np.einsum("nd,nd->n", items, items) / -2]
        queries = np.c_[queries, np.ones(len(queries), np.float32)]
    parts = np.array_split(queries, -(-len(queries) // 256))
    room = np.empty((len(parts[0]), len(items)), np.float32)

    def call() -> Any:
        return [host.topk(np.matmul(q, items.T, out=room[: len(q)]), case.k) for q in parts][0]  # noqa: RUF015

    return _checked(case, call, 1e-5)


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    """Set variables for the processes that start meanwhile."""
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def _race(harness: Harness, case: _Case, isa: str) -> dict[str, float]:
    setups = {"Index": partial(_ours, case, True), "search": partial(_ours, case, False)}
    setups["faiss"] = partial(_faiss, case)
    if case.metric != "hamming":
        setups["NumPy"] = partial(_numpy, case)
    with _environment(_VARIABLES.get(isa, {})):
        times = harness.race_calls(case.name, {f"{n}, {isa}": s for n, s in setups.items()}, 0.3)
    return dict(zip(setups, times.values(), strict=True))


def _verdicts(isa: str, gains: dict[str, dict[_Case, float]]) -> Iterator[Verdict]:
    targets = {"Index": (2, 3.5), "search": (1.3, 1.8)}
    for call, by_case in gains.items():
        for group, target in ("vectors", targets[call][isa == "avx512"]), ("bits", 2):
            if figures := {c.name: gain for c, gain in by_case.items() if c.group == group}:
                mean = {"geometric mean": geometric_mean(figures.values())}
                yield from at_least(f"{call} of {group}, {isa}", target, mean)
                yield from at_least(f"{call} of {group}, {isa}, each", 1, figures)
        defeated = {c.name: gain for c, gain in by_case.items() if c.group == "defeated"}
        yield from at_least(f"{call} where the screen is defeated, {isa}", 0.333, defeated)


def _row(isa: str, name: str, times: dict[str, float], gains: dict[str, float]) -> dict[str, str]:
    cells = {
        n: f"{times[n] * 1e3:,.2f}" if n in times else "-"
        for n in ("Index", "search", "faiss", "NumPy")
    }
    return {
        "CPU": isa,
        "Case": name,
        **cells,
        **{f"{n}'s speed-up": ratio(g) for n, g in gains.items()},
    }


def run(harness: Harness) -> Report:
    from pypto._core.native import go

    cases, own = list(harness.each(_CASES)), go.HostISA()
    for kind in {case.data for case in cases} & {"minilm", "distilgpt2"}:
        vectors.made(kind)
    rows: list[dict[str, str]] = []
    verdicts: list[Verdict] = []
    for isa in [own, "avx2"] if own == "avx512" else [own]:
        gains: dict[str, dict[_Case, float]] = {"Index": {}, "search": {}}
        for case in cases:
            times = _race(harness, case, isa)
            for call in gains:
                gains[call][case] = min(times["faiss"], times.get("NumPy", np.inf)) / times[call]
            rows.append(_row(isa, case.name, times, {call: gains[call][case] for call in gains}))
        for group in "vectors", "bits":
            if members := [case for case in cases if case.group == group]:
                means = {n: geometric_mean(g[case] for case in members) for n, g in gains.items()}
                rows.append(_row(isa, f"**Geometric mean of {group}**", {}, means))
        verdicts += _verdicts(isa, gains)
        harness.close()
    return Report(rows, verdicts)
