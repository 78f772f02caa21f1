"""The operations on tensors."""

from . import methods  # noqa: F401 - importing it gives Tensor its methods
