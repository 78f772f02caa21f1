"""PyPTO kernels on the CPU. Nothing is compiled: a kernel's body runs as Python, at once."""

from .._core.absent import in_module
from ._jit import RunMode, jit

__all__ = ["RunMode", "jit"]
__getattr__ = in_module(__name__)
