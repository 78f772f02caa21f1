"""The Tensor class."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeAlias, TypeVar, cast

import numpy as np

from .._core import arguments, arrays
from .._core.arrays import Array
from .._core.bridge import vector
from .._core.enums import DataType, TileOpFormat
from .._core.errors import ParameterError
from . import display, dlpack, slicing

if TYPE_CHECKING:
    import torch

_Function = TypeVar("_Function", bound=Callable[..., Any])


def corner(array: Array, shape: Sequence[int]) -> Array:
    """Return the view of the first `shape` elements."""
    key: tuple[Any, ...] = (*map(slice, shape), ...)  # The ellipsis keeps a 0-d array an array.
    return cast(Array, array[key])


def zeros(shape: Sequence[int], dtype: DataType) -> Array:
    """Return an array of zeros, or raise an error that names the shape."""
    element = arrays.NUMPY_DTYPES[dtype]
    if min(shape, default=0) < 0:
        raise ParameterError(f"the shape {list(shape)} has a negative size; use sizes from 0 up")
    if len(shape) > 32:
        raise ParameterError(f"no array can have the shape {list(shape)}; use at most 32 axes")
    arrays.check_size(shape, element)
    return np.zeros(shape, element)


class Frame:
    """What a tensor declares beyond its array: a format, a larger shape or a smaller valid one."""

    __slots__ = ("declared", "format", "shape", "valid")

    def __init__(self, data: Array, shape: list[int], valid: list[int], format: TileOpFormat):
        self.shape = shape
        self.format = format
        self.valid = corner(data, valid)
        self.declared = vector([format, *shape])  # As Go reads it.


class Tensor:
    """An array with PyPTO's attributes. `Tensor(shape)` is zeros; `from_numpy` wraps data."""

    # _data is private, because Go reads its header without the GIL. It covers the valid shape at
    # least, and all of the shape unless this is a view that overhangs its input.
    __slots__ = ("__weakref__", "_data", "_dtype", "_frame", "name")
    __module__ = "pypto"

    _data: Array
    _dtype: DataType
    _frame: Frame | None
    name: str

    def __new__(
        cls,
        shape: Sequence[int],
        dtype: DataType = DataType.DT_FP32,
        name: str = "",
        format: TileOpFormat = TileOpFormat.TILEOP_ND,
    ) -> Tensor:
        try:
            sizes = arguments.integers("shape", shape)
        except TypeError as error:
            raise TypeError(
                f"{error}. A Tensor is made from a shape, such as [2, 3]; "
                "for data use pypto.from_numpy(np.asarray(data))"
            ) from None
        return wrap(zeros(sizes, arguments.member("dtype", dtype, DataType)), name, format)

    @property
    def shape(self) -> list[int]:
        """The size of each axis."""
        return list(self._frame.shape if self._frame else self._data.shape)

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
        return self._frame.format if self._frame else TileOpFormat.TILEOP_ND

    if TYPE_CHECKING:  # The layers above attach these, with `method`.

        def topk(self, k: int, dim: int | None = None, largest: bool = True) -> TopKResult: ...
        def argsort(self, dim: int | None = None, descending: bool = False) -> Tensor: ...
        def gather(self, dim: int, index: TensorLike) -> Tensor: ...

    def _overhangs(self) -> bool:
        return self._frame is not None and self._frame.shape != list(self._data.shape)

    def numpy(self) -> Array:
        """Return the data, shared. A view that overhangs its input gives a zero-padded copy."""
        if not self._overhangs():
            return self._data.view()
        padded = zeros(self.shape, self._dtype)
        corner(padded, self._data.shape)[...] = self._data
        return padded

    def torch(self) -> torch.Tensor:
        """Return the data as a torch tensor, shared unless it is read-only or reversed."""
        return arrays.to_torch(self.numpy())

    def tolist(self) -> Any:
        """Return the data as nested lists."""
        return self.numpy().tolist()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        converts = dtype is not None and np.dtype(dtype) != self._data.dtype
        if copy is False and (converts or self._overhangs()):
            raise ParameterError("this tensor cannot be converted without a copy; use copy=None")
        return self.numpy().astype(dtype if converts else self._data.dtype, copy=bool(copy))

    def __dlpack__(self, **options: Any) -> Any:
        return dlpack.export(self.numpy(), **options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._data.__dlpack_device__()

    def __len__(self) -> int:
        if not self.dim:
            raise TypeError("a tensor of shape [] has no length; use tolist() for its value")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __getitem__(self, key: slicing.Key) -> Any:
        """Slice as NumPy does, sharing memory. One element comes back as a NumPy scalar."""
        key = slicing.checked(key)
        part = self.numpy()[key]
        if not isinstance(part, np.ndarray):
            return part
        valid = slicing.valid_shape(key, self.shape, self.valid_shape)
        return wrap(part, self.name, self.format, valid=valid)

    def __setitem__(self, key: slicing.Key, data: Any) -> None:
        key = slicing.checked(key)
        if not self._data.flags.writeable:
            raise ParameterError("the tensor shares a read-only array; wrap a copy of it instead")
        whole = self.numpy()
        source = arrays.from_torch(data) if arrays.is_torch(data) else data
        try:
            # Converted first, so that a refused value leaves the tensor as it was.
            whole[key] = np.asarray(source, whole.dtype)
        except (ValueError, OverflowError) as error:
            raise ParameterError(
                f"cannot fill the shape {list(whole[key].shape)} of {self._dtype} "
                f"from {arguments.described(data)} ({error}); pass numbers that fit both"
            ) from None
        if self._overhangs():
            self._data[...] = corner(whole, self._data.shape)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._data.view(), self.name, self.format, self.shape, self.valid_shape)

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


def wrap(
    array: Array,
    name: str = "",
    format: TileOpFormat = TileOpFormat.TILEOP_ND,
    shape: list[int] | None = None,
    valid: list[int] | None = None,
) -> Tensor:
    """Return the Tensor over an array of any strides."""
    tensor = object.__new__(Tensor)
    tensor._data, tensor._dtype = arrays.readable(array)
    tensor.name = arguments.text("name", name)
    arguments.member("format", format, TileOpFormat)
    whole = list(array.shape)
    shape, valid = shape or whole, valid or whole
    plain = format is TileOpFormat.TILEOP_ND and shape == valid == whole
    tensor._frame = None if plain else Frame(tensor._data, shape, valid, format)
    return tensor


def valid_part(tensor: Tensor) -> Array:
    """Return the private array of the tensor's valid shape."""
    return tensor._frame.valid if tensor._frame else tensor._data


def _restore(
    data: Array, name: str, format: TileOpFormat, shape: list[int], valid: list[int]
) -> Tensor:
    """Unpickle a tensor. Stored pickles name this function, so its place and arguments stay."""
    return wrap(data, name, format, shape, valid)


_restore.__module__ = "pypto._tensor"
