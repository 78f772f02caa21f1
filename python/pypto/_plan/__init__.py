"""Plans: the operator graph of a call, to read, draw and run."""

from .outline import Node
from .plan import Plan, explain, suggest_tile_shapes

__all__ = ["Node", "Plan", "explain", "suggest_tile_shapes"]
