"""Every private name of torch that this package uses. Any of them may be missing."""

import sys
from operator import attrgetter
from typing import Any

from .lazy import Lazy

# Nothing is compiled until this module is imported, which is quick to find out.
DYNAMO = "torch._dynamo"
DUAL_LEVEL = "_current_level"  # A variable, which is -1 outside forward mode.


def _nothing(*arguments: object, **options: object) -> None:
    return None


def _empty_strided(shape: Any, strides: Any, dtype: Any) -> Any:
    return sys.modules["torch"].empty_strided(shape, strides, dtype=dtype, device="cpu")


# Whether anything follows this thread's calls. If one is missing, calls go through the operators.
_WATCHERS = {
    "is_jit_tracing": "_C._is_tracing",
    "has_function_mode": "_C._is_torch_function_mode_enabled",
    "count_dispatch_modes": "_C._len_torch_dispatch_stack",
    "is_transforming": "_C._are_functorch_transforms_active",
    "dual_level": f"autograd.forward_ad.{DUAL_LEVEL}",
}

# Each name's place in torch, and what serves in its absence.
PLACES: dict[str, tuple[str, Any]] = {
    **{name: (place, _nothing) for name, place in _WATCHERS.items()},
    "dispatch_keys": ("_C._dispatch_keys", _nothing),
    "dispatch_mode": ("_C._get_dispatch_mode", _nothing),
    "empty_strided": ("_C._dynamo.guards._empty_strided_cpu", _empty_strided),  # Inductor's: quick.
    "has_storage": ("_C._has_storage", lambda tensor: True),
    "is_batched": ("_C._functorch.is_batchedtensor", _nothing),
    "is_functional": ("_is_functional_tensor", _nothing),
    "is_zero": ("Tensor._is_zerotensor", _nothing),
    "proxy_mode": ("_C._TorchDispatchModeKey.PROXY", None),
    "python_key": ("_C.DispatchKey.Python", None),
    "register_namedtuple": ("utils._pytree._register_namedtuple", _nothing),
    "swap_frame_hook": ("_C._dynamo.eval_frame.set_eval_frame", _nothing),
    "unsafe_view": ("ops.aten._unsafe_view.default", lambda tensor, shape: tensor.clone()),
    "unwrap_if_dead": ("_C._functorch.unwrap_if_dead", lambda tensor: tensor),
}


def _find(name: str) -> Any:
    place, fallback = PLACES[name]
    try:
        return attrgetter(place)(sys.modules["torch"])
    except AttributeError:
        return fallback


private = Lazy(_find)  # Once torch is imported.
# The classes of the tensors for which a call may skip the dispatcher. `torch_memory` fills it.
PLAIN_KINDS: set[type] = set()


def can_see_watchers() -> bool:
    """Report whether torch has every name by which to tell that nothing follows a call."""
    return _nothing not in map(_find, _WATCHERS)


def is_following() -> bool:
    """Report whether one of torch's tracers or transforms may be following this thread's calls."""
    return sys.modules.get("torch") is not None and bool(
        private.is_jit_tracing() or private.count_dispatch_modes() or private.is_transforming()
    )


def example_of(symbol: Any) -> int | None:
    """Return a SymInt's value in the call that is traced, without a guard, if it has one."""
    hint = getattr(getattr(symbol, "node", None), "hint", None)
    return None if hint is None else int(hint)


def why_unreadable(tensor: Any) -> str | None:
    """Return what keeps a dense CPU tensor from being read at its address, if anything."""
    proxy, python = private.proxy_mode, private.python_key
    # A tracer would take the result for a constant.
    if private.is_jit_tracing() or (proxy is not None and private.dispatch_mode(proxy)):
        return "is being traced"
    if not private.has_storage(tensor) or private.is_functional(tensor):
        return "is inside a torch.func transform"
    if tensor.untyped_storage().device.type == "meta":
        return "is a meta or fake one"
    if python is not None and (keys := private.dispatch_keys(tensor)) and keys.has(python):
        return f"is a {type(tensor).__name__}, which defines its own operators"
    return None
