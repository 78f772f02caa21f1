"""What PyPTO keeps under `experimental`, and kernels call."""

from .frontend._compiler import set_operation_options

__all__ = ["set_operation_options"]
