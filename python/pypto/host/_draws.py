"""`sample`'s sources of randomness."""

from __future__ import annotations

import ctypes
import math
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from .._core import arguments
from .._core.arrays import is_torch, to_torch
from .._core.containers import torch_memory
from .._core.enums import DataType
from .._core.errors import ParameterError
from .._core.torch_private import is_following, why_unreadable
from ._job import Layout, Results, Shape
from ._torch import operator

if TYPE_CHECKING:
    import torch

    Source: TypeAlias = np.random.Generator | torch.Generator | int | None
    Sources: TypeAlias = Source | Sequence[Source]

# What puts a generator into a state, and the state that it had.
Undo: TypeAlias = tuple[Callable[[Any], object], Any]

_MT_WORDS = 624
_DOUBLE = DataType.DT_DOUBLE  # An enumeration is slow to find a member.


def stream(rng: Any) -> Any:
    """Check sources, and return them with each seed turned into a generator."""
    if isinstance(rng, (list, tuple)):
        return [stream(part) for part in rng]
    if rng is None or isinstance(rng, (np.random.Generator, np.random.RandomState)):
        return rng
    of_torch: Any = getattr(sys.modules.get("torch"), "Generator", ())
    if isinstance(rng, of_torch):
        if rng.device.type != "cpu":
            raise ParameterError(f"rng is on the device {rng.device}; use torch.Generator()")
        return rng
    if isinstance(rng, bool) or not isinstance(rng, (int, np.integer)):
        raise TypeError(
            "rng must be a Generator of NumPy or torch, an int, or a list with one for each row, "
            f"not {arguments.described(rng)}"
        )
    if rng < 0:
        raise ParameterError(f"rng={rng} is no seed; use 0 or more")
    return np.random.default_rng(rng)


def draw(rng: Any, rows: Shape, as_torch: bool, undos: list[Undo]) -> Any:
    """Return a float64 from [0, 1) for each row, as Go takes it, and note how to take it back.

    `as_torch` says whose default generator None stands for.
    """
    if rng is None and as_torch:
        source = sys.modules["torch"].default_generator
        undos.append((source.set_state, source.get_state()))
        return torch_memory.allocator(rows, _DOUBLE)().uniform_()
    size = rows if math.prod(rows) != 1 else None  # A number is quicker than an array.
    if rng is None:
        undos.append(_undo_for(np.random.get_bit_generator()))  # type: ignore[attr-defined]
        return np.random.random(size)
    if isinstance(source := stream(rng), np.random.Generator):
        undos.append(_undo_for(source.bit_generator))
    elif isinstance(source, np.random.RandomState):
        undos.append((source.set_state, source.get_state(legacy=False)))
    elif type(source) is list:
        draws = [float(draw(one, (), as_torch, undos)) for one in _flat(source, rows)]
        return np.reshape(draws, rows)
    else:
        undos.append((source.set_state, source.get_state()))
        return torch_memory.allocator(rows, _DOUBLE)().uniform_(generator=source)
    return source.random(size)


def draw_in_graph(logits: Any, seed: Any) -> torch.Tensor:
    """Return the draws by operators, which a compiler or a transform can follow."""
    import torch

    if seed is None:
        return torch.rand(logits.shape[:-1], dtype=torch.float64, device="cpu")
    draws: torch.Tensor = _seeded_draws(logits, seed)
    return draws


def check_drawable(logits: Any, rng: object) -> None:
    """Refuse a generator for logits that are being traced: one draw would serve every run."""
    if not is_torch(logits) or (is_following() and why_unreadable(logits)):
        raise ParameterError(
            f"rng is {arguments.described(rng)}, which a traced or transformed call cannot draw "
            "from; leave it out, or pass its draws as uniform"
        )


def _results(logits: Layout, seed: int) -> Results:
    return [(logits.shape[:-1], _DOUBLE)]


@operator("seeded_draws(Tensor logits, SymInt seed) -> Tensor", _results)
def _seeded_draws(logits: Any, seed: int) -> Any:
    generator = stream(seed)
    return to_torch(generator.random(logits.shape[:-1])) if is_torch(logits) else None


def _flat(sources: list[Any], rows: Shape) -> list[Any]:
    """Return one source for each row, from a flat list or from one nested as the rows are."""
    if len(rows) > 1 and len(sources) == rows[0] and all(type(part) is list for part in sources):
        return [one for part in sources for one in _flat(part, rows[1:])]
    if len(sources) != math.prod(rows) or list in map(type, sources):
        raise ParameterError(
            f"rng is a list of {len(sources)} for rows in the shape {list(rows)}; give one "
            "generator, or one for each row"
        )
    return sources


def _undo_for(bits: np.random.BitGenerator) -> Undo:
    if type(bits) is not np.random.MT19937:
        return partial(setattr, bits, "state"), bits.state

    def restore(saved: bytes) -> None:
        *key, position = np.frombuffer(saved, np.uint32).tolist()
        bits.state = {"bit_generator": "MT19937", "state": {"key": np.array(key), "pos": position}}

    # Its `state` copies word by word, for longer than a draw from a large vocabulary takes.
    return restore, ctypes.string_at(bits.ctypes.state_address, 4 * (_MT_WORDS + 1))
