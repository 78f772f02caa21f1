"""What PyPTO keeps under `runtime`, and kernels' drivers call."""

from ._core.absent import in_module

__getattr__ = in_module(__name__)


def _device_synchronize() -> None:
    """Return at once: a kernel has finished when its call returns."""
