"""The torch tensors that are no plain block of numbers, and the way from each to one."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, cast

from .errors import DTypeError, ParameterError
from .torch_private import private, why_unreadable

if TYPE_CHECKING:
    import torch

# Subclasses are known by the method that unwraps them, so that none has to be imported.
_WRAPPERS = {
    "get_mask": "masked; pass tensor.to_tensor(value), with a value that loses",
    "full_tensor": "distributed; pass tensor.full_tensor(), or tensor.to_local() for this shard",
}


def check_dense(tensor: Any) -> None:
    """Refuse a tensor that no call takes. A stand-in for a dense CPU tensor passes."""
    torch = sys.modules["torch"]
    if not (tensor.is_cpu or tensor.is_meta):
        raise ParameterError(f"the tensor is on the device {tensor.device}; pass tensor.cpu()")
    if tensor.is_nested:
        raise ParameterError(
            "the tensor is nested; pass tensor.contiguous().to_padded_tensor(value), "
            "with a value that loses"
        )
    for method, problem in _WRAPPERS.items():
        if hasattr(tensor, method):
            raise ParameterError(f"the tensor is {problem}")
    if tensor.layout is not torch.strided:
        raise ParameterError(f"the tensor is {tensor.layout}; pass tensor.to_dense()")
    check_unquantized(tensor.dtype)


def check_unquantized(dtype: torch.dtype) -> None:
    """Refuse the dtypes whose elements mean nothing without a scale."""
    if str(dtype).startswith(("torch.qint", "torch.quint")):
        raise DTypeError(f"the tensor is quantized as {dtype}; pass tensor.dequantize()")


def in_memory(tensor: torch.Tensor) -> torch.Tensor:
    """Return a tensor whose elements can be read at its address, or refuse.

    It is the same tensor, unless torch has put off negating it or filling it with zeros.
    """
    check_dense(tensor)
    tensor = cast("torch.Tensor", private.unwrap_if_dead(tensor))  # One kept from a transform.
    if cause := why_unreadable(tensor):
        raise ParameterError(
            f"the tensor {cause}, and this call needs its memory; pass a plain CPU tensor in "
            "eager code, or use pypto.host.topk, which is a torch operator"
        )
    if tensor.is_neg() or private.is_zero(tensor):
        return tensor.clone()
    if tensor.numel() and not tensor.untyped_storage().nbytes():
        raise ParameterError("the tensor's storage has been freed; pass one that holds data")
    return tensor
