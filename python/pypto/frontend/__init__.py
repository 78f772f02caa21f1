"""PyPTO kernels on the CPU. Nothing is compiled: a kernel's body runs as Python, at once."""

from ._jit import RunMode, jit

__all__ = ["RunMode", "jit"]
