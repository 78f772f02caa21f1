"""Makes a job a torch operator. Torch is imported only once a tensor needs that."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from sys import modules
from typing import Any

from numpy import ndarray

from ..._core.containers import torch_memory
from ..._core.dynamo import DYNAMO, is_tracing, is_watched, untraced
from .._job import Results, read
from .declaration import DECLARED, Declaration

_Function = Callable[..., Any]
_NO_TENSORS = frozenset((type(None), int, float, ndarray))


def operator(
    schema: str,
    results: Callable[..., Results],
    *,
    rows: Sequence[str] = (),
    batch: _Function | None = None,
    returns: type | None = None,
) -> Callable[[_Function], _Function]:
    """Decorate the function that calls Go for a job, so that torch can follow the call.

    The function takes the schema's arguments by position: the first as `read` gives it, and any
    array-like or number for another Tensor. It is called directly unless something watches, and
    carries no gradient. Randomness is a tensor of draws, made beforehand. For fake tensors it is
    called with a `StandIn`, so that they are refused as real ones are.

    schema: torch's. Saved programs hold it, so it never changes.
    results: the shape and the type of each result, for the same arguments with a `Layout` in
        place of each tensor. Sizes may be symbolic.
    rows: the tensors whose leading axes are independent rows. If `vmap` batches only these, one
        call serves the whole batch, which is one more axis in front; otherwise it loops.
    batch: replaces that one call, for a job that takes an axis. It gets the operator first.
    returns: the named tuple that `results` gives, if any. A traced program can then return it.
    """
    name, _, parameters = schema.partition(")")[0].partition("(")
    words = enumerate(map(str.split, parameters.split(",")))
    tensors = tuple((place, word) for place, (kind, word) in words if kind.startswith("Tensor"))

    def decorate(kernel: _Function) -> _Function:
        DECLARED.append(Declaration(name, tensors, schema, kernel, results, rows, batch, returns))

        def on_array(first: Any, *rest: Any) -> Any:
            return kernel(read(tensors[0][1], first), *rest)

        def door(*arguments: Any) -> Any:
            is_compiled = DYNAMO in modules and is_watched()
            if type(arguments[0]) is ndarray or not is_tensor(arguments[0]):
                return (untraced(on_array) if is_compiled else on_array)(*arguments)
            if not is_compiled and _are_plain(arguments, tensors):
                return kernel(*arguments)
            from . import operators

            made = operators.call(name, tensors, arguments)
            return made if returns is None else returns(*made)

        return door

    return decorate


def _are_plain(arguments: Sequence[Any], tensors: Sequence[tuple[int, str]]) -> bool:
    """Report whether an eager call may skip the dispatcher."""
    for place, _ in tensors:
        given = arguments[place]
        if not (type(given) in _NO_TENSORS or torch_memory.is_plain(given)) and is_tensor(given):
            return False
    return True


def is_tensor(value: object) -> bool:
    """Report whether a value is a torch tensor, or a tracer's proxy for one."""
    torch = modules.get("torch")
    return torch is not None and isinstance(value, (torch.Tensor, torch.fx.Proxy))


def is_symbolic(value: object) -> bool:
    """Report whether a value is a number that a tracer follows. Dynamo's pass for plain ones."""
    torch = modules.get("torch")
    return torch is not None and isinstance(value, (torch.SymInt, torch.SymFloat, torch.fx.Proxy))


def is_plain(tensor: object) -> bool:
    """Report whether torch misses nothing if Go reads a tensor directly, gradients aside."""
    return not (DYNAMO in modules and is_tracing()) and torch_memory.is_plain(tensor)


def is_followed(value: Any) -> bool:
    """Report whether a value is a tensor of which torch may want derivatives.

    A differentiable job then has Go only choose, and makes its values with torch's own operators.
    """
    if type(value) is ndarray or not is_tensor(value):
        return False
    return not is_plain(value) or (value.requires_grad and torch_memory.is_grad_enabled())
