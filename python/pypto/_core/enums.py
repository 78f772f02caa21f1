"""PyPTO's enumerations, with its values."""

import enum
from typing import TYPE_CHECKING

from .absent import absent


class _Partial(enum.EnumMeta):
    """The kind of an enumeration that may lack some of PyPTO's members."""

    if not TYPE_CHECKING:

        def __getattr__(cls, name: str) -> object:
            if name.startswith("_") or name not in cls.__members__:
                raise absent(cls.__name__, name)
            return cls.__members__[name]


class Named(enum.IntEnum, metaclass=_Partial):
    """An enumeration whose members print with the name of their class."""

    def __str__(self) -> str:
        return f"{type(self).__name__}.{self.name}"

    __repr__ = __str__

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)


class DataType(Named):
    """The type of a tensor's elements."""

    DT_INT8 = 1
    DT_INT16 = 2
    DT_INT32 = 3
    DT_INT64 = 4
    DT_FP16 = 6
    DT_FP32 = 7
    DT_BF16 = 8
    DT_UINT8 = 11
    DT_UINT16 = 12
    DT_UINT32 = 13
    DT_UINT64 = 14
    DT_BOOL = 15
    DT_DOUBLE = 16


FRACTIONAL_DTYPES = frozenset(
    {DataType.DT_FP16, DataType.DT_FP32, DataType.DT_BF16, DataType.DT_DOUBLE}
)


class TopKAlgo(Named):
    """The algorithm of `topk`. Both give the same result."""

    MERGE_SORT = 0
    RADIX_SELECT = 1


class TileOpFormat(Named):
    """A tensor's layout on the device."""

    TILEOP_ND = 0
    TILEOP_NZ = 1


# Pickles name the public place.
DataType.__module__ = TopKAlgo.__module__ = TileOpFormat.__module__ = "pypto"
