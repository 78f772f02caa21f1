"""`host.topk`: its signature, and the choice among NumPy, torch and Dask."""

from __future__ import annotations

from sys import modules
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeVar, overload

import numpy as np

from ..._core import lazy, native
from ..._core.arguments import boolean, integer
from ..._core.arrays import Array, is_torch
from ..._core.dynamo import DYNAMO, is_watched, untraced
from ..._core.torch_private import PLAIN_KINDS
from ..._tensor import TopKResult
from .._job import is_dask, rooms_for
from .._options import NAN_ORDERS, NaNOrder, count, nan_number, nan_order
from . import indices  # noqa: F401 - declares the operator
from .arrays import select
from .options import INDEX_TYPES, Options, index_type, results
from .out import Pair

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from . import tensors
else:  # Importing the module puts it in the place of this stand-in.
    tensors = lazy.module("pypto.host._topk.tensors")

_Integer: TypeAlias = "int | np.integer[Any]"


# Protocols stand for the optional packages' classes, which would be Any where they are missing.
class _TorchTensor(Protocol):
    def requires_grad_(self) -> Any: ...


class _DaskArray(Protocol):
    def __dask_graph__(self) -> Any: ...


_Foreign = TypeVar("_Foreign", bound=_TorchTensor | _DaskArray)


class _Absent:
    def __repr__(self) -> str:
        return "<not given>"


_ABSENT = _Absent()
# A small call notices each look-up, so the defaults are known by identity.
_INT64 = "int64"
_DT_INT64, _NAN_LARGEST, _ndarray = INDEX_TYPES[_INT64], NAN_ORDERS["largest"], np.ndarray


@overload
def topk(
    x: _Foreign,
    k: _Integer,
    dim: _Integer = -1,
    largest: bool = True,
    sorted: bool = True,
    *,
    nan: NaNOrder | None = None,
    lengths: ArrayLike | None = None,
    index_dtype: object = "int64",
    out: tuple[_Foreign, _Foreign] | None = None,
    axis: _Integer = ...,
) -> TopKResult[_Foreign]: ...
@overload
def topk(
    x: ArrayLike,
    k: _Integer,
    dim: _Integer = -1,
    largest: bool = True,
    sorted: bool = True,
    *,
    nan: NaNOrder | None = None,
    lengths: ArrayLike | None = None,
    index_dtype: object = "int64",
    out: Pair | None = None,
    axis: _Integer = ...,
) -> TopKResult[Array]: ...
@overload
def topk(*, input: _Foreign, k: _Integer, **options: Any) -> TopKResult[_Foreign]: ...
@overload
def topk(*, input: ArrayLike, k: _Integer, **options: Any) -> TopKResult[Array]: ...
def topk(  # type: ignore[misc]
    x: Any = _ABSENT,
    k: Any = _ABSENT,
    dim: Any = -1,
    largest: bool = True,
    sorted: bool = True,
    *,
    nan: str | None = None,
    lengths: object = None,
    index_dtype: object = "int64",
    out: object = None,
    input: Any = _ABSENT,
    axis: Any = _ABSENT,
) -> TopKResult[Any]:
    """Return the k largest or smallest values along `dim`, and their indices.

    Torch tensors give torch tensors, with gradients; Dask arrays give lazy Dask arrays; anything
    else gives NumPy arrays. Results come best first, and the lower index wins a tie.

    sorted: False gives the same elements in index order.
    nan: "largest" ranks NaN above infinity, as torch does; "first" and "last" put it there in
        both directions. The default is "largest", or "last" for pandas, polars, Arrow and xarray.
    lengths: each row's valid length, shaped as x without `dim`. A row shorter than k is filled
        up with the index -1 and the dtype's worst value.
    index_dtype: int64 or int32.
    out: a pair (values, indices) to write into. A refused call leaves it untouched.
    input, axis: other names of x and dim, as in torch.
    """
    if x is _ABSENT or input is not _ABSENT or axis is not _ABSENT:
        x, dim = _respelt(x, input, dim, axis)
    if not (type(dim) is int and type(largest) is type(sorted) is bool):
        dim = integer("dim", dim)
        largest, sorted = boolean("largest", largest), boolean("sorted", sorted)
    if type(k) is not int:
        k = integer("k", k) if isinstance(k, np.integer) else _count(k)
    index = _DT_INT64 if index_dtype is _INT64 else index_type(index_dtype)
    door = _select
    if DYNAMO in modules and is_watched():
        door = _select_watched
    elif lengths is None and out is None:
        # What `door` would do for an ordinary array or tensor. A small call notices each frame.
        kind: type = type(x)
        order = _NAN_LARGEST if nan is None else nan_number(nan)
        if kind is _ndarray:
            if (dtype := (x := x.view()).dtype).isnative and x.flags.aligned:
                both = rooms_for(results, kind, x.shape, dtype, k, dim, index)
                found: TopKResult[Any] = native.engine.HostTopK(
                    x, None, k, dim, largest, sorted, order, both
                )
                return found
        elif kind in PLAIN_KINDS and tensors.is_eager(x):
            try:
                both = rooms_for(results, kind, shape := x.shape, x.dtype, k, dim, index)
                found = native.engine.HostTopK(x, None, k, dim, largest, sorted, order, both)
            except RuntimeError:
                if tensors.is_plain(x):  # Asked only now, as it would add a tenth.
                    raise
            else:
                return tensors.tied(x, found, (shape, dim, False)) if x.requires_grad else found
    options = Options(k, dim, largest, sorted, NAN_ORDERS[nan_order(nan, x)], index)
    return door(x, options, lengths, out)


def _select(x: Any, options: Options, lengths: object, out: object) -> TopKResult[Any]:
    if type(x) is _ndarray:
        return select(x, options, lengths, out)
    if hasattr(type(x), "__torch_function__"):  # A tensor, or a tracer's proxy for one.
        return tensors.select_tensor(x, options, lengths, out)
    if is_dask(x):
        from .chunks import select_lazily

        return select_lazily(x, options, lengths, out)
    return select(x, options, lengths, out)


def _select_watched(x: Any, options: Options, lengths: object, out: object) -> TopKResult[Any]:
    if not is_torch(x):
        return untraced(_select)(x, options, lengths, out)
    from .tensors import select_tensor

    return select_tensor(x, options, lengths, out)


def _respelt(x: Any, input: Any, dim: Any, axis: Any) -> tuple[Any, Any]:
    """Return the data and the axis, under whichever name each was given."""
    if (x is _ABSENT) == (input is _ABSENT):
        raise TypeError("topk needs its data once: first, as x= or as input=")
    if axis is not _ABSENT and dim != -1:
        raise TypeError(f"topk got both dim={dim!r} and axis={axis!r}; give one of them")
    return input if x is _ABSENT else x, dim if axis is _ABSENT else axis


def _count(k: Any) -> Any:
    if k is _ABSENT:
        raise TypeError("topk needs k, the number of elements to select")
    return k if is_torch(k) and modules["torch"].jit.is_tracing() else count("k", k)
