"""A reference top-k in plain NumPy, and a check of anybody's result. Neither runs the engine."""

from ._checks import assert_topk
from ._reference import reference_topk

__all__ = ["assert_topk", "reference_topk"]
