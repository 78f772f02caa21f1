"""`pypto.experimental`."""

from ._compiler import set_operation_options

__all__ = ["set_operation_options"]
