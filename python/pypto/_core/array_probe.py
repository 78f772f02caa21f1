"""Go reads NumPy's array struct itself, which a later NumPy may lay out anew."""

import json
from types import ModuleType

import numpy as np


def require_known_layout(engine: ModuleType) -> None:
    """Raise ImportError unless a configured engine reads a known array rightly."""
    known = np.empty((3, 5, 14), np.int16)[1:, :, ::-2]
    try:
        found = json.loads(engine.DescribeArray(id(known), known.ndim))
    except RuntimeError as error:
        if not str(error).startswith("internal: "):
            raise
        found = None  # What should be a pointer is none.
    if found != [known.ctypes.data, list(known.shape), list(known.strides)]:
        raise ImportError(
            f"this build of pypto-go cannot read the arrays of NumPy {np.__version__}, whose "
            "layout has changed; upgrade pypto-go, or install an earlier NumPy"
        )
