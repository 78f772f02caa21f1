"""The torch tensors that are no plain block of numbers, and the way from each to one."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

from .errors import DTypeError, ParameterError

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
    if cause := why_unreadable(tensor):
        raise ParameterError(
            f"the tensor {cause}, and this call needs its memory; pass a plain CPU tensor in "
            "eager code, or use pypto.host.topk, which is a torch operator"
        )
    if tensor.is_neg() or tensor._is_zerotensor():
        return tensor.clone()
    if tensor.numel() and not tensor.untyped_storage().nbytes():
        raise ParameterError("the tensor's storage has been freed; pass one that holds data")
    return tensor


def is_following() -> bool:
    """Report whether one of torch's tracers or transforms may be following this thread's calls."""
    core = getattr(sys.modules.get("torch"), "_C", None)
    return core is not None and bool(
        core._is_tracing()
        or core._len_torch_dispatch_stack()
        or core._are_functorch_transforms_active()
    )


def why_unreadable(tensor: Any) -> str | None:
    """Return what keeps a dense CPU tensor from being read at its address, if anything."""
    torch = sys.modules["torch"]
    core = torch._C
    # A tracer would take the result for a constant.
    if core._is_tracing() or core._get_dispatch_mode(core._TorchDispatchModeKey.PROXY):
        return "is being traced"
    if not core._has_storage(tensor) or torch._is_functional_tensor(tensor):
        return "is inside a torch.func transform"
    if tensor.untyped_storage().device.type == "meta":
        return "is a meta or fake one"
    if core._dispatch_keys(tensor).has(core.DispatchKey.Python):
        return f"is a {type(tensor).__name__}, which defines its own operators"
    return None
