"""DLPack through NumPy, which lacks bfloat16: that crosses as uint16, relabelled in the capsule."""

import ctypes
from typing import Any

import numpy as np

from .._core.arrays import NUMPY_DTYPES, Array
from .._core.enums import DataType

_BFLOAT16 = NUMPY_DTYPES[DataType.DT_BF16]
_UINT_CODE, _BFLOAT_CODE = 1, 4
_MAJOR_VERSION = 1
# Where DLTensor.dtype lies in each kind of capsule, up to that version.
_DTYPE_OFFSETS = {b"dltensor": 20, b"dltensor_versioned": 52}


class _DType(ctypes.Structure):
    _fields_ = (("code", ctypes.c_uint8), ("bits", ctypes.c_uint8))


def _dtype_in(capsule: object) -> _DType:
    # Prototypes of our own, since ctypes.pythonapi's are shared with every other library.
    get_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)
    get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    name = get_name(("PyCapsule_GetName", ctypes.pythonapi))(capsule)
    if name not in _DTYPE_OFFSETS:
        raise BufferError(f"the capsule {name!r} is used up or not DLPack's; export the array anew")
    address = get_pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, name)
    # The version comes first, and another major one may lay out the rest differently.
    if name == b"dltensor_versioned":
        major = ctypes.c_uint32.from_address(address).value
        if major != _MAJOR_VERSION:
            raise BufferError(
                f"the array came in DLPack version {major}, and only {_MAJOR_VERSION} can be "
                "read; convert it to a NumPy array and use from_numpy"
            )
    return _DType.from_address(address + _DTYPE_OFFSETS[name])


def export(array: Array, **options: Any) -> Any:
    """Return a capsule that shares the array's memory."""
    if array.dtype != _BFLOAT16:
        return array.__dlpack__(**options)
    capsule = array.view(np.uint16).__dlpack__(**options)
    _dtype_in(capsule).code = _BFLOAT_CODE
    return capsule


class _Relabelled:
    """An exporter whose bfloat16 comes out as uint16."""

    def __init__(self, exporter: Any) -> None:
        self.exporter = exporter
        self.is_bfloat16 = False

    def __dlpack__(self, **options: Any) -> Any:
        capsule = self.exporter.__dlpack__(**options)
        dtype = _dtype_in(capsule)
        self.is_bfloat16 = (dtype.code, dtype.bits) == (_BFLOAT_CODE, 16)
        if self.is_bfloat16:
            dtype.code = _UINT_CODE
        return capsule

    def __dlpack_device__(self) -> Any:
        return self.exporter.__dlpack_device__()


def receive(exporter: Any) -> Array:
    """Return the array that shares an exporter's memory."""
    source = _Relabelled(exporter)
    array: Array = np.from_dlpack(source)
    return array.view(_BFLOAT16) if source.is_bfloat16 else array
