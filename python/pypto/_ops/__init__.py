"""The operations on tensors."""

from . import indexing, methods, operators  # noqa: F401 - they give Tensor its methods
