"""Arrays in pickles, as little-endian bytes that name no class of NumPy's."""

import numpy as np

from .._core.arrays import Array
from .._core.errors import ParameterError


def to_bytes(array: Array) -> bytes:
    """Return the elements in row-major order."""
    return array.view(f"u{array.itemsize}").astype(f"<u{array.itemsize}", copy=False).tobytes()


def from_bytes(data: bytes, dtype: str, shape: int | tuple[int, ...]) -> Array:
    """Return a new array of what `to_bytes` gave."""
    size = np.dtype(dtype).itemsize
    return np.frombuffer(data, f"<u{size}").astype(f"u{size}").view(dtype).reshape(shape)


def check_format(name: str, stored: int, known: int) -> None:
    """Refuse a pickle from a later release."""
    if stored != known:
        raise ParameterError(
            f"the {name} was pickled in format {stored}, and this release reads format {known}; "
            "upgrade pypto-go"
        )
