"""What `Tensor(...)` was given, which is also what it means as a kernel's annotation."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from types import EllipsisType
from typing import NamedTuple, TypeAlias

from .._core import arguments
from .._core.enums import DataType, TileOpFormat
from .._core.errors import ParameterError


class StatusType(enum.Enum):
    """An axis of any size. A kernel sees a DYNAMIC size as a SymbolicScalar."""

    STATIC = "STATIC"
    DYNAMIC = "DYNAMIC"
    DYN = "DYNAMIC"

    def __repr__(self) -> str:
        return str(self)


StatusType.__module__ = "pypto"

Dim: TypeAlias = int | StatusType | EllipsisType
ANY_DIMS = (...,)


class Declaration(NamedTuple):
    """`dtype` is None if it was left out."""

    dims: tuple[Dim, ...]
    dtype: DataType | None
    format: TileOpFormat = TileOpFormat.TILEOP_ND

    @property
    def sizes(self) -> list[int] | None:
        """The dims, if they are a shape that data could have."""
        sizes = [dim for dim in self.dims if isinstance(dim, int)]
        return sizes if len(sizes) == len(self.dims) else None


def declared(dims: object, dtype: object, format: object) -> Declaration:
    """Check the arguments of `Tensor`."""
    return Declaration(
        _dims(dims),
        None if dtype is None else arguments.member("dtype", dtype, DataType),
        TileOpFormat.TILEOP_ND
        if format is None
        else arguments.member("format", format, TileOpFormat),
    )


def _dims(given: object) -> tuple[Dim, ...]:
    try:
        if not isinstance(given, Sequence) or isinstance(given, str | bytes):
            raise TypeError(f"shape must be a list of ints, not {arguments.described(given)}")
        dims = tuple(map(_dim, given))
    except TypeError as error:
        raise TypeError(
            f"{error}. A Tensor is made from a shape, such as [2, 3]; "
            "for data use pypto.from_numpy(np.asarray(data))"
        ) from None
    if ... in dims[:-1]:
        raise ParameterError(f"the shape {shown(dims)} has `...` before its end; put it last")
    if any(isinstance(dim, int) and dim < 0 for dim in dims):
        raise ParameterError(
            f"the shape {shown(dims)} has a negative size; use sizes from 0 up, "
            "or pypto.DYNAMIC in an annotation"
        )
    return dims


def _dim(value: object) -> Dim:
    if isinstance(value, StatusType | EllipsisType):
        return value
    return arguments.integer("each entry of shape", value)


def shown(dims: Sequence[Dim]) -> str:
    """Return dims as a kernel's author writes them."""
    words = ("..." if dim is ... else getattr(dim, "name", str(dim)) for dim in dims)
    return f"[{', '.join(words)}]"
