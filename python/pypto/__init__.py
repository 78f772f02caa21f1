"""PyPTO's top-k operator on the CPU: exact, and fast."""

# First, because it closes the circle between Tensor and the functions behind its methods.
from ._tensor import Tensor  # isort: split

from . import ascendc, host, testing
from ._companions import argsort, gather, mrgsort, sort32
from ._convert import from_dlpack, from_numpy, from_torch, view
from ._enums import DataType, TileOpFormat, TopKAlgo
from ._errors import (
    ArchError,
    DTypeError,
    ParameterError,
    PyptoError,
    TileCapacityWarning,
    TileShapeError,
)
from ._plan import Plan, explain, suggest_tile_shapes
from ._settings import (
    TileShape,
    get_num_threads,
    get_vec_tile_shapes,
    options,
    platform,
    set_num_threads,
    set_vec_tile_shapes,
    show_config,
)
from ._topk import TopKResult, topk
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
