"""The Tensor class."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

from .._core import arguments, arrays, settings
from .._core.absent import absent
from .._core.arrays import Array, vector
from .._core.dynamo import opaque
from .._core.enums import DataType, TileOpFormat
from .._core.errors import ParameterError
from . import display, dlpack, slicing
from .declaration import ANY_DIMS, Declaration, Dim, declared, shown
from .memory import corner, poisoned, zeros

if TYPE_CHECKING:
    import torch

_Function = TypeVar("_Function", bound=Callable[..., Any])
_new = object.__new__
_ND = TileOpFormat.TILEOP_ND


@functools.lru_cache(256)
def _declared_vector(format: TileOpFormat, shape: tuple[int, ...]) -> Array:
    """Return a frame as Go reads it."""
    return vector([format, *shape])


class Frame:
    """What a tensor declares beyond its array: a format, a larger shape or a smaller valid one."""

    __slots__ = ("declared", "format", "shape", "valid")

    def __init__(
        self, data: Array, shape: tuple[int, ...], valid: tuple[int, ...], format: TileOpFormat
    ) -> None:
        self.shape = shape
        self.format = format
        self.valid = corner(data, valid)
        self.declared = _declared_vector(format, shape)


class Tensor:
    """An array with PyPTO's attributes. `Tensor(shape)` is zeros; `from_numpy` wraps data.

    It also annotates a kernel's parameter, where `shape` may hold STATIC, DYNAMIC and `...`.
    """

    # _data is private, because Go reads its header without the GIL. It covers the valid shape at
    # least, and all of the shape unless this is a view that overhangs its input.
    __slots__ = ("__weakref__", "_data", "_declaration", "_dtype", "_frame", "name")
    __module__ = "pypto"

    _data: Array
    _declaration: Declaration  # Set only by the constructor.
    _dtype: DataType
    _frame: Frame | None
    name: str

    def __new__(
        cls,
        shape: Sequence[Dim] = ANY_DIMS,
        dtype: DataType | None = None,
        name: str = "",
        format: TileOpFormat | None = None,
    ) -> Tensor:
        declaration = declared(shape, dtype, format)
        sizes, dtype = declaration.sizes, declaration.dtype or DataType.DT_FP32
        current = settings.current()
        if sizes is None or (current.in_kernel and current.poison):
            tensor: Tensor = object.__new__(Unallocated)
            tensor._dtype, tensor.name = dtype, arguments.text("name", name)
        else:
            tensor = wrap(zeros(sizes, dtype), name, declaration.format)
        tensor._declaration = declaration
        return tensor

    def __class_getitem__(cls, key: Any) -> Tensor:
        has_dims = isinstance(key, tuple) and key and isinstance(key[0], list | tuple)
        return Tensor(*key) if has_dims else Tensor(key)

    @property
    def shape(self) -> list[int]:
        """The size of each axis."""
        return list(shape_of(self))

    @property
    def valid_shape(self) -> list[int]:
        """The part of each axis that holds data."""
        return list(valid_part(self).shape)

    @property
    def dim(self) -> int:
        """The number of axes."""
        return self._data.ndim

    @property
    def dtype(self) -> DataType:
        """The type of the elements."""
        return self._dtype

    @property
    def format(self) -> TileOpFormat:
        """The declared layout on the device. The data is row-major either way."""
        return self._frame.format if self._frame else _ND

    if TYPE_CHECKING:  # The layers above attach these, and the other operations.

        def topk(self, k: int, dim: int | None = None, largest: bool = True) -> TopKResult: ...
        def argsort(self, dim: int | None = None, descending: bool = False) -> Tensor: ...
        def gather(self, dim: int, index: TensorLike) -> Tensor: ...
        def move(self, other: Tensor) -> None: ...
        def __getitem__(self, key: slicing.Key) -> Any: ...
        def __setitem__(self, key: slicing.Key, data: Any) -> None: ...
        def __neg__(self) -> Tensor: ...
        def __pos__(self) -> Tensor: ...
        def _operator(self, other: Any, /) -> Tensor: ...

        __add__ = __sub__ = __mul__ = __truediv__ = __floordiv__ = __pow__ = _operator
        __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __rfloordiv__ = __rpow__ = _operator
        __lt__ = __le__ = __gt__ = __ge__ = __matmul__ = _operator

    def __getattr__(self, name: str) -> Any:
        raise absent("Tensor", name)

    def _overhangs(self) -> bool:
        return shape_of(self) != self._data.shape

    def numpy(self) -> Array:
        """Return the data, shared. A view that overhangs its input gives a zero-padded copy."""
        if not self._overhangs():
            return self._data.view()
        padded = zeros(shape_of(self), self._dtype)
        corner(padded, self._data.shape)[...] = self._data
        return padded

    @opaque
    def torch(self) -> torch.Tensor:
        """Return the data as a torch tensor, shared unless it is read-only or reversed."""
        return arrays.to_torch(self.numpy())

    @opaque
    def tolist(self) -> Any:
        """Return the data as nested lists."""
        return self.numpy().tolist()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        converts = dtype is not None and np.dtype(dtype) != self._data.dtype
        if copy is False and (converts or self._overhangs()):
            raise ParameterError("this tensor cannot be converted without a copy; use copy=None")
        return self.numpy().astype(dtype if converts else self._data.dtype, copy=bool(copy))

    def __dlpack__(self, **options: Any) -> Any:
        if options.get("copy") is False and self._overhangs():
            raise BufferError(
                f"a view of shape {self.shape} that overhangs its input can be exported only as "
                f"a copy; use copy=None, or slice it to {list(self._data.shape)}"
            )
        return dlpack.export(self.numpy(), **options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._data.__dlpack_device__()

    def __len__(self) -> int:
        if not self.dim:
            raise TypeError("a tensor of shape [] has no length; use tolist() for its value")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        shape = list(shape_of(self))
        return _restore, (self._data.view(), self.name, self.format, shape, self.valid_shape)

    def _fields(self) -> str:
        """Return the shape, the dtype, and whatever else is not the default."""
        fields = [f"shape={self.shape}", f"dtype={self.dtype}"]
        if self.valid_shape != self.shape:
            fields.append(f"valid_shape={self.valid_shape}")
        if self.format is not TileOpFormat.TILEOP_ND:
            fields.append(f"format={self.format}")
        if self.name:
            fields.append(f"name={self.name!r}")
        return ", ".join(fields)

    def __repr__(self) -> str:
        return display.as_text(self._data, self._fields())

    def _repr_html_(self) -> str:
        return display.as_html(self._data, self._fields())


class Unallocated(Tensor):
    """A Tensor with no memory yet: a description, a holder for `move`, or poisoned scratch.

    Scratch is filled on first use, since kernels declare large tensors that they never touch.
    """

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        if name not in ("_data", "_frame"):
            raise absent("Tensor", name)
        if (sizes := self._declaration.sizes) is None:
            raise ParameterError(
                f"{self!r} holds no data; give it a shape of ints, or move a tensor into it"
            )
        adopt(self, wrap(poisoned(sizes, self._dtype), format=self.format))
        return getattr(self, name)

    @property
    def shape(self) -> list[Any]:
        return [] if self._declaration.dims == ANY_DIMS else list(self._declaration.dims)

    valid_shape = shape

    @property
    def dim(self) -> int:
        return len(self.shape)

    @property
    def format(self) -> TileOpFormat:
        return self._declaration.format

    def __reduce__(self) -> tuple[Any, ...]:
        if self._declaration.sizes is not None:
            return Tensor.__reduce__(self)
        return Tensor, (self._declaration.dims, self._declaration.dtype, self.name, self.format)

    def __repr__(self) -> str:
        dims, dtype, _ = self._declaration
        return f"Tensor({shown(dims)}, {dtype})" if dtype else f"Tensor({shown(dims)})"

    def _repr_html_(self) -> str:
        return f"<code>{self!r}</code>"


TensorLike: TypeAlias = "Tensor | Array | torch.Tensor"

if TYPE_CHECKING:  # Python 3.10 cannot run a generic NamedTuple, but subscripts any tuple.
    import typing_extensions

    _Data = typing_extensions.TypeVar("_Data", default=Tensor)

    class TopKResult(NamedTuple, Generic[_Data]):
        values: _Data
        indices: _Data

else:

    class TopKResult(NamedTuple):
        """The best k of each row, best first, and their positions."""

        values: Any
        indices: Any


TopKResult.__module__ = "pypto"


def method(function: _Function) -> _Function:
    """Make a function a method of Tensor, under its own name."""
    function.__qualname__, function.__module__ = f"Tensor.{function.__name__}", "pypto"
    setattr(Tensor, function.__name__, function)
    return function


def plain(data: Array, dtype: DataType, name: str = "") -> Tensor:
    """Return the wholly valid Tensor over an array of that dtype which nobody else holds."""
    tensor = _new(Tensor)
    tensor._data, tensor._dtype = data, dtype
    tensor._frame, tensor.name = None, name
    return tensor


def framed(
    data: Array,
    dtype: DataType,
    shape: tuple[int, ...],
    valid: tuple[int, ...],
    name: str = "",
    format: TileOpFormat = _ND,
) -> Tensor:
    """Return `plain(data, dtype)`, but with a shape that may be larger and a valid one."""
    tensor = plain(data, dtype, name)
    if format is not _ND or not shape == valid == data.shape:
        tensor._frame = Frame(data, shape, valid, format)
    return tensor


def wrap(
    array: Array,
    name: str = "",
    format: TileOpFormat = _ND,
    shape: Sequence[int] | None = None,
    valid: Sequence[int] | None = None,
) -> Tensor:
    """Return the Tensor over anybody's array, of any strides."""
    return framed(
        *arrays.readable(array),
        tuple(shape or array.shape),
        tuple(valid or array.shape),
        arguments.text("name", name),
        arguments.member("format", format, TileOpFormat),
    )


def adopt(tensor: Tensor, source: Tensor) -> None:
    """Make a tensor stand for the memory of another. It keeps its name."""
    tensor._data, tensor._dtype, tensor._frame = source._data, source._dtype, source._frame
    if tensor.__class__ is Unallocated:
        tensor.__class__ = Tensor  # type: ignore[assignment]


def shape_of(tensor: Tensor) -> tuple[int, ...]:
    """Return the declared shape in plain ints, which a parameter's `shape` need not be."""
    return tensor._frame.shape if tensor._frame else tensor._data.shape


def valid_part(tensor: Tensor) -> Array:
    """Return the private array of the tensor's valid shape."""
    return tensor._frame.valid if tensor._frame else tensor._data


def _restore(
    data: Array, name: str, format: TileOpFormat, shape: list[int], valid: list[int]
) -> Tensor:
    """Unpickle a tensor. Stored pickles name this function, so its place and arguments stay."""
    return wrap(data, name, format, shape, valid)


_restore.__module__ = "pypto._tensor"
