"""What PyPTO keeps under `experimental`, and kernels call."""

from ._core.absent import in_module
from .frontend._compiler import set_operation_config, set_operation_options

__all__ = ["set_operation_config", "set_operation_options"]
__getattr__ = in_module(__name__)
