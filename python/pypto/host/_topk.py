"""`host.topk`: its signature, the lean path, and the choice among NumPy, torch and Dask."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeVar, overload

import numpy as np

from .._core import arguments
from .._core.arrays import DATA_TYPES, NUMPY_DTYPES, Array, from_torch, is_torch, to_torch
from .._core.errors import raised_in_python
from .._core.native import go
from .._tensor import Tensor, TopKResult, valid_part
from ._options import (
    INDEX_TYPES,
    NAN_ORDERS,
    NaNOrder,
    Options,
    as_array,
    index_type,
    needs_gradient,
    one_of,
)
from ._outputs import Pair, unpacked
from ._select import select

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_Integer: TypeAlias = "int | np.integer[Any]"


# Protocols stand for the optional packages' classes, which would be Any where they are missing.
class _TorchTensor(Protocol):
    def requires_grad_(self) -> Any: ...


class _DaskArray(Protocol):
    def __dask_graph__(self) -> Any: ...


_Foreign = TypeVar("_Foreign", bound=_TorchTensor | _DaskArray)


@overload
def topk(
    x: _Foreign,
    k: _Integer,
    dim: _Integer = -1,
    largest: bool = True,
    sorted: bool = True,
    *,
    nan: NaNOrder = "largest",
    lengths: ArrayLike | None = None,
    index_dtype: object = "int64",
    out: tuple[_Foreign, _Foreign] | None = None,
) -> TopKResult[_Foreign]: ...
@overload
def topk(
    x: ArrayLike,
    k: _Integer,
    dim: _Integer = -1,
    largest: bool = True,
    sorted: bool = True,
    *,
    nan: NaNOrder = "largest",
    lengths: ArrayLike | None = None,
    index_dtype: object = "int64",
    out: Pair | None = None,
) -> TopKResult[Array]: ...
def topk(
    x: Any,
    k: Any,
    dim: Any = -1,
    largest: bool = True,
    sorted: bool = True,
    *,
    nan: str = "largest",
    lengths: object = None,
    index_dtype: object = "int64",
    out: object = None,
) -> TopKResult[Any]:
    """Return the k largest or smallest values along `dim`, and their indices.

    Torch tensors give torch tensors, with gradients; Dask arrays give lazy Dask arrays; anything
    else gives NumPy arrays. Results come best first, and the lower index wins a tie.

    sorted: False gives the same elements in index order.
    nan: "largest" ranks NaN above infinity, as torch does; "first" and "last" put it there in
        both directions.
    lengths: each row's valid length, shaped as x without `dim`. A row shorter than k is filled
        up with the index -1 and the dtype's worst value.
    index_dtype: int64 or int32.
    out: a pair (values, indices) to write into. A refused call leaves it untouched.
    """
    if (
        lengths is None
        and out is None
        and type(k) is type(dim) is int
        and type(largest) is type(sorted) is bool
        and type(nan) is str
    ):
        if type(x) is np.ndarray or type(x) is Tensor:
            data = valid_part(x) if isinstance(x, Tensor) else x.view()
            if result := _attempt(data, k, dim, largest, sorted, nan, index_dtype):
                return result
        elif is_torch(x) and not needs_gradient(x):
            result = _attempt(from_torch(x), k, dim, largest, sorted, nan, index_dtype)
            if result:
                return TopKResult(to_torch(result[0]), to_torch(result[1]))
    options = Options(
        arguments.integer("k", k),
        arguments.integer("dim", dim),
        arguments.boolean("largest", largest),
        arguments.boolean("sorted", sorted),
        NAN_ORDERS[one_of("nan", nan, NAN_ORDERS)],
        index_type(index_dtype),
    )
    return TopKResult(*_dispatch(x, options, lengths, out))


def _attempt(
    data: Array, k: int, dim: int, largest: bool, sorted: bool, nan: str, index_dtype: object
) -> TopKResult[Array] | None:
    """Run the usual call in one crossing. None leaves it, and any refusal, to the full path."""
    shape, dtype, row = [*data.shape], data.dtype, 0
    try:
        if k > shape[dim]:
            return None
        shape[dim] = k
        element, order, index = DATA_TYPES[dtype], NAN_ORDERS[nan], INDEX_TYPES[index_dtype]
        best, places = np.empty(shape, dtype), np.empty(shape, NUMPY_DTYPES[index])
        while row := go.HostTopK(
            id(data), element, k, dim, largest, sorted, order, 0, id(best), id(places), index, row
        ):
            pass
    except (LookupError, TypeError, ValueError, RuntimeError, MemoryError) as error:
        if raised_in_python(error):
            raise
        return None
    return tuple.__new__(TopKResult, (best, places))


def _dispatch(x: object, options: Options, lengths: object, out: object) -> tuple[Any, Any]:
    if is_torch(x):
        from ._torch import select_tensor

        return select_tensor(x, options, lengths, out)
    if isinstance(x, getattr(sys.modules.get("dask.array"), "Array", ())):
        from ._dask import select_lazily

        return select_lazily(x, options, lengths, out)
    given = None if out is None else unpacked(out, np.ndarray, "NumPy arrays")
    results = select(as_array("x", x), options, lengths, given)
    return given or results
