"""PyPTO's top-k operator on the CPU: exact, and fast."""

from . import ascendc, host, testing
from ._core.enums import DataType, TileOpFormat, TopKAlgo
from ._core.errors import (
    ArchError,
    DTypeError,
    ParameterError,
    PyptoError,
    TileCapacityWarning,
    TileShapeError,
)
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
from ._ops.companions import argsort, gather, mrgsort, sort32
from ._ops.topk import topk
from ._plan import Plan, explain, suggest_tile_shapes
from ._tensor import Tensor, TopKResult, from_dlpack, from_numpy, from_torch, view
from ._version import __version__

tensor = Tensor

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
    "ArchError",
    "DTypeError",
    "DataType",
    "ParameterError",
    "Plan",
    "PyptoError",
    "Tensor",
    "TileCapacityWarning",
    "TileOpFormat",
    "TileShape",
    "TileShapeError",
    "TopKAlgo",
    "TopKResult",
    "__version__",
    "argsort",
    "ascendc",
    "explain",
    "from_dlpack",
    "from_numpy",
    "from_torch",
    "gather",
    "get_num_threads",
    "get_vec_tile_shapes",
    "host",
    "mrgsort",
    "options",
    "platform",
    "set_num_threads",
    "set_vec_tile_shapes",
    "show_config",
    "sort32",
    "suggest_tile_shapes",
    "tensor",
    "testing",
    "topk",
    "view",
]
