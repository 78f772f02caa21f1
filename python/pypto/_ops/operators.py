"""`+ - * /` on tensors.

Outside a kernel, an operator between a Tensor and a NumPy array or scalar is NumPy's, and gives an
array.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from .._core import settings
from .._tensor import Tensor, method
from .arithmetic import binary

_OPERATIONS = {np.add: "add", np.subtract: "sub", np.multiply: "mul", np.divide: "div"}
_METHODS = {"add": "add", "sub": "sub", "mul": "mul", "div": "truediv"}


def _is_operand(other: object) -> bool:
    """Report whether an operator is ours to compute or refuse, rather than the other side's."""
    return settings.current().in_kernel or (
        isinstance(other, (Tensor, int, float)) and not isinstance(other, np.float64)
    )


def _attach(name: str, operation: str, reflected: bool) -> None:
    def operator(self: Tensor, other: object) -> Any:
        return binary(operation, self, other, reflected) if _is_operand(other) else NotImplemented

    operator.__name__ = name
    method(operator)


for _operation, _name in _METHODS.items():
    _attach(f"__{_name}__", _operation, reflected=False)
    _attach(f"__r{_name}__", _operation, reflected=True)


@method
def __array_ufunc__(self: Tensor, ufunc: np.ufunc, how: str, *inputs: Any, **keywords: Any) -> Any:
    """Take a kernel's `scalar * tensor` back from NumPy; give any other ufunc plain arrays."""
    if ufunc in _OPERATIONS and how == "__call__" and not keywords:
        left, right = inputs
        if isinstance(left, np.generic | np.ndarray) and _is_operand(left):
            return binary(_OPERATIONS[ufunc], right, left, reflected=True)
    written = (inputs[0],) if how == "at" else keywords.get("out", ())
    if any(isinstance(output, Tensor) for output in written):
        return NotImplemented
    unwrapped = {name: _unwrapped(value) for name, value in keywords.items()}
    return getattr(ufunc, how)(*map(_unwrapped, inputs), **unwrapped)


def _unwrapped(value: object) -> object:
    return value.numpy() if isinstance(value, Tensor) else value
