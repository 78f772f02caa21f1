"""Plans: the operator graph of a call, to read, draw and run."""

from .plan import Plan, explain, suggest_tile_shapes

__all__ = ["Plan", "explain", "suggest_tile_shapes"]
