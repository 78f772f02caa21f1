"""PyPTO's top-k, and the kernels built around it, on the CPU: exact, and fast.

PYTEST_DONT_REWRITE: this package ships with a pytest plugin, so pytest would otherwise warn
whenever a program has imported it first.
"""

import importlib as _importlib
import typing as _typing

from . import experimental, frontend, host, op, runtime
from ._core.absent import absent as _absent
from ._core.enums import DataType, TileOpFormat, TopKAlgo
from ._core.errors import (
    ArchError,
    DTypeError,
    ParameterError,
    PyptoError,
    TileCapacityWarning,
    TileShapeError,
)
from ._core.scalars import Element, SymbolicScalar, ceildiv
from ._core.settings import (
    TileShape,
    get_num_threads,
    get_vec_tile_shapes,
    options,
    platform,
    set_num_threads,
    set_vec_tile_shapes,
    show_config,
)
from ._ops.cast import CastMode, SaturationMode
from ._ops.forms import PrecisionType
from ._ops.matmul import ReLuType
from ._ops.methods import CachePolicy
from ._tensor import Tensor, TopKResult, from_dlpack, from_numpy, from_torch
from ._tensor.declaration import StatusType
from ._version import __version__
from .frontend import RunMode, jit
from .frontend._compiler import (
    set_codegen_options,
    set_cube_tile_shapes,
    set_debug_options,
    set_host_options,
    set_matrix_size,
    set_pass_options,
    set_semantic_label,
    set_verify_golden_data,
    set_verify_options,
)
from .frontend._loops import cond, is_loop_begin, is_loop_end, loop, loop_unroll
from .op import *  # noqa: F403 - the one list of operations

# isort: split
# These stay out of __all__, or a star import would hide the builtins.
from ._core.scalars import max as max
from ._core.scalars import min as min
from .op import abs as abs
from .op import pow as pow
from .op import round as round
from .op import sum as sum

# Few programs use these, so they are imported when first asked for.
_LAZY_MODULES = ("ascendc", "testing")
_OF_PLANS = ("Plan", "explain", "suggest_tile_shapes")

if _typing.TYPE_CHECKING:
    from . import ascendc, testing
    from ._plan import Plan, explain, suggest_tile_shapes
else:

    def __getattr__(name: str) -> object:
        if name in _OF_PLANS:
            return getattr(_importlib.import_module("pypto._plan"), name)
        if name not in _LAZY_MODULES:
            raise _absent("pypto", name)
        return _importlib.import_module(f"pypto.{name}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY_MODULES, *_OF_PLANS})


tensor = Tensor
symbolic_scalar = SymbolicScalar

STATIC = StatusType.STATIC
DYNAMIC = DYN = StatusType.DYNAMIC

DT_INT8 = DataType.DT_INT8
DT_INT16 = DataType.DT_INT16
DT_INT32 = DataType.DT_INT32
DT_INT64 = DataType.DT_INT64
DT_FP16 = DataType.DT_FP16
DT_FP32 = DataType.DT_FP32
DT_BF16 = DataType.DT_BF16
DT_UINT8 = DataType.DT_UINT8
DT_UINT16 = DataType.DT_UINT16
DT_UINT32 = DataType.DT_UINT32
DT_UINT64 = DataType.DT_UINT64
DT_BOOL = DataType.DT_BOOL
DT_DOUBLE = DataType.DT_DOUBLE

__all__ = [
    "DT_BF16",
    "DT_BOOL",
    "DT_DOUBLE",
    "DT_FP16",
    "DT_FP32",
    "DT_INT8",
    "DT_INT16",
    "DT_INT32",
    "DT_INT64",
    "DT_UINT8",
    "DT_UINT16",
    "DT_UINT32",
    "DT_UINT64",
    "DYN",
    "DYNAMIC",
    "STATIC",
    "ArchError",
    "CachePolicy",
    "CastMode",
    "DTypeError",
    "DataType",
    "Element",
    "ParameterError",
    "Plan",
    "PrecisionType",
    "PyptoError",
    "ReLuType",
    "RunMode",
    "SaturationMode",
    "StatusType",
    "SymbolicScalar",
    "Tensor",
    "TileCapacityWarning",
    "TileOpFormat",
    "TileShape",
    "TileShapeError",
    "TopKAlgo",
    "TopKResult",
    "__version__",
    "ascendc",
    "ceildiv",
    "cond",
    "experimental",
    "explain",
    "from_dlpack",
    "from_numpy",
    "from_torch",
    "frontend",
    "get_num_threads",
    "get_vec_tile_shapes",
    "host",
    "is_loop_begin",
    "is_loop_end",
    "jit",
    "loop",
    "loop_unroll",
    "op",
    "options",
    "platform",
    "runtime",
    "set_codegen_options",
    "set_cube_tile_shapes",
    "set_debug_options",
    "set_host_options",
    "set_matrix_size",
    "set_num_threads",
    "set_pass_options",
    "set_semantic_label",
    "set_vec_tile_shapes",
    "set_verify_golden_data",
    "set_verify_options",
    "show_config",
    "suggest_tile_shapes",
    "symbolic_scalar",
    "tensor",
    "testing",
]
__all__ += op.__all__
