"""PyPTO's top-k, and the kernels built around it, on the CPU: exact, and fast.

PYTEST_DONT_REWRITE: this package ships with a pytest plugin, so pytest would otherwise warn
whenever a program has imported it first.
"""

import importlib as _importlib
import typing as _typing

from . import experimental, frontend, host
from ._core.enums import DataType, TileOpFormat, TopKAlgo
from ._core.errors import (
    ArchError,
    DTypeError,
    ParameterError,
    PyptoError,
    TileCapacityWarning,
    TileShapeError,
)
from ._core.scalars import SymbolicScalar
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
from ._ops.arithmetic import (
    add,
    amax,
    amin,
    div,
    exp,
    logical_not,
    mul,
    sigmoid,
    softmax,
    sub,
    where,
)
from ._ops.cast import CastMode, SaturationMode, cast
from ._ops.companions import argsort, gather, mrgsort, sort32
from ._ops.matmul import ReLuType, matmul
from ._ops.shapes import clone, expand_clone, full, reshape, unsqueeze
from ._ops.topk import topk
from ._ops.writes import assemble, scatter_
from ._plan import Plan, explain, suggest_tile_shapes
from ._tensor import Tensor, TopKResult, from_dlpack, from_numpy, from_torch, view
from ._tensor.declaration import StatusType
from ._version import __version__
from .frontend import RunMode, jit
from .frontend._compiler import (
    set_codegen_options,
    set_cube_tile_shapes,
    set_debug_options,
    set_host_options,
    set_pass_options,
    set_verify_options,
)
from .frontend._loops import loop, loop_unroll

# isort: split
# These stay out of __all__, or a star import would hide the builtins.
from ._core.scalars import max as max
from ._core.scalars import min as min
from ._ops.arithmetic import abs as abs
from ._ops.arithmetic import sum as sum

# Few programs use these, so they are imported when first asked for.
_LAZY_MODULES = ("ascendc", "testing")

if _typing.TYPE_CHECKING:
    from . import ascendc, testing
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY_MODULES:
            raise AttributeError(f"module 'pypto' has no attribute {name!r}")
        return _importlib.import_module(f"pypto.{name}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY_MODULES})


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
    "CastMode",
    "DTypeError",
    "DataType",
    "ParameterError",
    "Plan",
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
    "add",
    "amax",
    "amin",
    "argsort",
    "ascendc",
    "assemble",
    "cast",
    "clone",
    "div",
    "exp",
    "expand_clone",
    "experimental",
    "explain",
    "from_dlpack",
    "from_numpy",
    "from_torch",
    "frontend",
    "full",
    "gather",
    "get_num_threads",
    "get_vec_tile_shapes",
    "host",
    "jit",
    "logical_not",
    "loop",
    "loop_unroll",
    "matmul",
    "mrgsort",
    "mul",
    "options",
    "platform",
    "reshape",
    "scatter_",
    "set_codegen_options",
    "set_cube_tile_shapes",
    "set_debug_options",
    "set_host_options",
    "set_num_threads",
    "set_pass_options",
    "set_vec_tile_shapes",
    "set_verify_options",
    "show_config",
    "sigmoid",
    "softmax",
    "sort32",
    "sub",
    "suggest_tile_shapes",
    "symbolic_scalar",
    "tensor",
    "testing",
    "topk",
    "unsqueeze",
    "view",
    "where",
]
