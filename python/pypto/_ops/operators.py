"""Python's operators on tensors.

Outside a kernel, tensors compare by identity, and an operator between a Tensor and a NumPy array
or scalar is NumPy's, and gives an array.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .._core import settings
from .._core.enums import DataType
from .._core.errors import ParameterError
from .._core.scalars import Element
from .._tensor import Tensor, method, valid_part
from . import accept, arithmetic
from .matmul import matmul
from .shapes import clone

_Operation = Callable[..., Tensor]


def _product(a: Tensor, b: Tensor) -> Tensor:
    dtype = accept.tensor("matmul", a)._dtype
    return matmul(a, b, DataType.DT_INT32 if dtype is DataType.DT_INT8 else dtype)


# For each operator: the ufunc that NumPy calls when its own value is on the left, and ours.
_ARITHMETIC: dict[str, tuple[np.ufunc, _Operation]] = {
    "add": (np.add, arithmetic.add),
    "sub": (np.subtract, arithmetic.sub),
    "mul": (np.multiply, arithmetic.mul),
    "truediv": (np.divide, arithmetic.div),
    "floordiv": (np.floor_divide, arithmetic.floor_div),
    "pow": (np.power, arithmetic.pow),
    "matmul": (np.matmul, _product),
}
_COMPARISONS: dict[str, tuple[np.ufunc, _Operation]] = {
    "lt": (np.less, arithmetic.lt),
    "le": (np.less_equal, arithmetic.le),
    "gt": (np.greater, arithmetic.gt),
    "ge": (np.greater_equal, arithmetic.ge),
    "eq": (np.equal, arithmetic.eq),
    "ne": (np.not_equal, arithmetic.ne),
}
_OF_UFUNC = dict([*_ARITHMETIC.values(), *_COMPARISONS.values()])


def _is_operand(other: object) -> bool:
    """Report whether an operator is ours to compute or refuse, rather than the other side's."""
    return settings.current().in_kernel or (
        isinstance(other, (Tensor, int, float, Element)) and not isinstance(other, np.float64)
    )


def _is_compared(other: object) -> bool:
    return settings.current().in_kernel and not isinstance(other, str | None)


def _reflected(operation: _Operation) -> _Operation:
    name = "matmul" if operation is _product else operation.__name__
    return lambda right, left: operation(accept.like(name, left, right._dtype), right)


def _attach(name: str, operation: _Operation, is_ours: Callable[[object], bool]) -> None:
    def operator(self: Tensor, other: object) -> Any:
        return operation(self, other) if is_ours(other) else NotImplemented

    operator.__name__ = name
    method(operator)


for _name, (_, _operation) in _ARITHMETIC.items():
    _attach(f"__{_name}__", _operation, _is_operand)
    _attach(f"__r{_name}__", _reflected(_operation), _is_operand)
for _name, (_, _operation) in _COMPARISONS.items():
    _attach(f"__{_name}__", _operation, _is_compared)


@method
def __neg__(self: Tensor) -> Tensor:
    return arithmetic.neg(self)


@method
def __pos__(self: Tensor) -> Tensor:
    return clone(accept.tensor("unary +", self, accept.NUMBERS))


@method
def __bool__(self: Tensor) -> bool:
    """Be true if there are rows, as a list is. But in a kernel, `if a < b` must read the data."""
    if self._dtype is not DataType.DT_BOOL or not settings.current().in_kernel:
        return len(self) > 0
    if valid_part(self).size != 1:
        raise ParameterError(
            f"a DT_BOOL tensor of the valid shape {self.valid_shape} is neither true nor false; "
            "select with pypto.where, or test one element"
        )
    return bool(valid_part(self))


@method
def __array_ufunc__(self: Tensor, ufunc: np.ufunc, how: str, *inputs: Any, **keywords: Any) -> Any:
    """Take a kernel's `scalar * tensor` back from NumPy; give any other ufunc plain arrays."""
    if ufunc in _OF_UFUNC and how == "__call__" and not keywords:
        left, right = inputs
        if isinstance(left, np.generic | np.ndarray) and _is_operand(left):
            # A NumPy scalar arrives at a comparison as an array of no axes.
            return _reflected(_OF_UFUNC[ufunc])(right, left if left.ndim else np.asarray(left)[()])
    written = (inputs[0],) if how == "at" else keywords.get("out", ())
    if any(isinstance(output, Tensor) for output in written):
        return NotImplemented
    unwrapped = {name: _unwrapped(value) for name, value in keywords.items()}
    return getattr(ufunc, how)(*map(_unwrapped, inputs), **unwrapped)


def _unwrapped(value: object) -> object:
    return value.numpy() if isinstance(value, Tensor) else value
