"""Vectors to search: synthetic ones, and real ones from two small models, kept in build/."""

from __future__ import annotations

import re
import sysconfig
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .contender import BUILD

Vectors = NDArray[Any]

MOST_QUERIES, _SENTENCES, _CLUSTERS = 1_000, 21_000, 1_000


def queries_and_items(kind: str, queries: int, items: int, length: int) -> tuple[Vectors, Vectors]:
    """Return the same ones for the same arguments."""
    if kind in ("minilm", "distilgpt2"):
        stored = np.load(made(kind))
        return stored["queries"][:queries], stored["items"][:items]
    random, count = np.random.default_rng(length), queries + items
    if kind == "bits":
        rows = random.integers(0, 256, (count, length), np.uint8)
        return rows[:queries], rows[queries:]
    # Uniform numbers are drawn several times faster, and a sum of many products hides the law.
    rows = random.random((count, length), np.float32)
    rows -= 0.5
    clusters, spread = (_CLUSTERS, 1.0) if kind == "clustered" else (2, 1e-4)
    rows *= spread * 12**0.5
    centres = random.standard_normal((clusters, length), np.float32)
    for part in np.array_split(rows, 1 + count // 256):
        part += centres[random.integers(0, clusters, len(part))]
    return rows[:queries], rows[queries:]


def made(kind: str) -> Path:
    """Return the file of a model's vectors, which takes a download and a minute or two at first."""
    file = BUILD / "vectors" / f"{kind}.npz"
    if not file.exists():
        queries, items = (_embeddings if kind == "minilm" else _last_layer)(_sentences())
        file.parent.mkdir(parents=True, exist_ok=True)
        np.savez(file.with_stem("partial"), queries=queries, items=items)
        file.with_stem("partial").replace(file)
    return file


def _sentences() -> list[str]:
    """Return distinct sentences from the documentation strings and comments of Python itself."""
    found: set[str] = set()
    for file in sorted(Path(sysconfig.get_path("stdlib")).glob("**/*.py")):
        if "site-packages" not in file.parts:
            text = " ".join(file.read_text("latin-1").replace("#", " ").split())
            found.update(re.findall(r"\b[A-Z][a-z]+(?: [\w,'-]+){3,16}\.", text))
    return list(map(str, np.random.default_rng(0).permutation(sorted(found))[:_SENTENCES]))


def _states(name: str, sentences: list[str]) -> tuple[Any, list[Any]]:
    """Return a model, and its last hidden states for each sentence."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    model: Any = AutoModel.from_pretrained(name)
    tokens = AutoTokenizer.from_pretrained(name)(sentences)["input_ids"]
    states: dict[int, Any] = {}
    with torch.inference_mode():
        for length in set(map(len, tokens)):  # Sentences of one length need no padding.
            alike = [i for i, sentence in enumerate(tokens) if len(sentence) == length]
            for batch in (alike[i : i + 64] for i in range(0, len(alike), 64)):
                hidden = model(torch.tensor([tokens[i] for i in batch])).last_hidden_state
                states.update(zip(batch, hidden.numpy(), strict=True))
    return model, [states[i] for i in range(len(sentences))]


def _embeddings(sentences: list[str]) -> tuple[Vectors, Vectors]:
    states = _states("sentence-transformers/all-MiniLM-L6-v2", sentences)[1]
    rows = np.stack([hidden.mean(0) for hidden in states])
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return rows[:MOST_QUERIES], rows[MOST_QUERIES:]


def _last_layer(sentences: list[str]) -> tuple[Vectors, Vectors]:
    model, states = _states("distilbert/distilgpt2", sentences[:120])
    queries = np.random.default_rng(0).permutation(np.concatenate(states))
    return queries[:MOST_QUERIES], model.wte.weight.detach().numpy()
