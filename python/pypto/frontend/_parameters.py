"""Turns a kernel's argument into a Tensor over the same memory."""

from __future__ import annotations

import weakref
from typing import TYPE_CHECKING

import numpy as np

from .._core import arguments, arrays, containers, settings
from .._core.arrays import Array
from .._core.errors import DTypeError, ParameterError
from .._core.scalars import symbolic
from .._tensor import Tensor, shape_of, wrap
from .._tensor.declaration import ANY_DIMS, Declaration, Dim, StatusType, shown
from .._tensor.owners import lend
from .._tensor.parameter import Parameter, as_parameter

if TYPE_CHECKING:
    import torch


class Loans:
    """The torch tensors whose memory one call of a kernel has borrowed."""

    def __init__(self) -> None:
        self._borrowed: list[tuple[weakref.ref[Array], torch.Tensor]] = []

    def borrow(self, tensor: torch.Tensor) -> Array:
        """Return the array over a tensor's memory. Every view of it keeps it alive."""
        if tensor.is_neg():
            raise ParameterError("the tensor is a negated view; pass tensor.resolve_neg()")
        array = containers.to_array("tensor", tensor)
        lend(array, tensor)
        self._borrowed.append((weakref.ref(array), tensor))
        return array

    def settle(self) -> None:
        """Pin the memory that the body kept hold of, which a `resize_` would free beneath it."""
        for array, tensor in self._borrowed:
            if array() is not None:
                arrays.from_torch(tensor)


def bound(name: str, argument: object, declaration: Declaration, loans: Loans) -> Parameter:
    """Return what the body receives for an argument, if that matches its annotation."""
    try:
        tensor = _shared(argument, loans)
        if declaration.dtype not in (None, tensor.dtype):
            raise DTypeError(
                f"it is annotated {declaration.dtype} and got {tensor.dtype}; convert the argument"
            )
        return as_parameter(tensor, name, _sizes(declaration.dims or ANY_DIMS, shape_of(tensor)))
    except (ParameterError, TypeError) as error:
        raise type(error)(f"the parameter {name!r}: {error}") from None


def _shared(argument: object, loans: Loans) -> Tensor:
    if isinstance(argument, Tensor):
        if not settings.current().in_kernel:  # One kernel may hand another its views.
            _require_shareable(argument._data)
        return argument
    if isinstance(argument, np.ndarray):
        array = argument
    elif arrays.is_torch(argument):
        array = loans.borrow(argument)
    else:
        raise TypeError(
            "it takes a CPU torch tensor, a NumPy array or a Tensor, "
            f"not {arguments.described(argument)}"
        )
    _require_shareable(array)
    return wrap(array)


def _require_shareable(array: Array) -> None:
    flaws = {
        "strided": not array.flags.c_contiguous,
        "unaligned": not array.flags.aligned,
        "byte-swapped": not array.dtype.isnative,
    }
    for flaw, found in flaws.items():
        if found:
            raise ParameterError(
                f"its memory is {flaw}, so a kernel cannot share it; pass a contiguous copy, such "
                "as tensor.clone(memory_format=torch.contiguous_format) or "
                f"array.astype('{array.dtype.name}', order='C'), and read outputs from that"
            )


def _sizes(dims: tuple[Dim, ...], shape: tuple[int, ...]) -> list[int]:
    """Return the shape with a SymbolicScalar on each DYNAMIC axis."""
    named = dims[:-1] if dims[-1] is ... else dims
    allows_more = not all(isinstance(dim, int) for dim in dims)
    has_rank = len(shape) == len(named) or (len(shape) > len(named) and allows_more)
    axes = list(zip(named, shape, strict=False))
    if not has_rank or any(isinstance(dim, int) and dim != size for dim, size in axes):
        raise ParameterError(
            f"it is annotated {shown(dims)} and got the shape {list(shape)}; pass a tensor that "
            "matches, or loosen the annotation with pypto.DYNAMIC or `...`"
        )
    sizes = [symbolic(size) if dim is StatusType.DYNAMIC else size for dim, size in axes]
    return [*sizes, *shape[len(named) :]]
