"""`jit`, which makes a function a kernel."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, overload

import numpy as np

from .._core import arguments, settings
from .._core.dynamo import opaque
from .._core.enums import Named
from .._core.errors import ParameterError
from .._tensor import Tensor
from .._tensor.parameter import Parameter
from ._annotations import declarations
from ._parameters import Loans, bound

Kernel: TypeAlias = Callable[..., None]
_Body: TypeAlias = Callable[..., object]
_Options: TypeAlias = Mapping[str, Any] | None


class RunMode(Named):
    """Where PyPTO would run a kernel. Here both mean the CPU."""

    NPU = 0
    SIM = 1


RunMode.__module__ = "pypto"


@overload
def jit(func: _Body, **options: Any) -> Kernel: ...
@overload
def jit(func: None = None, **options: Any) -> Callable[[_Body], Kernel]: ...
def jit(  # type: ignore[misc]
    func: _Body | None = None,
    *,
    host_options: _Options = None,
    codegen_options: _Options = None,
    pass_options: _Options = None,
    runtime_options: _Options = None,
    verify_options: _Options = None,
    debug_options: _Options = None,
    new_ir: bool = True,
    create_new_logical_tensor: bool = False,
    strict: bool = False,
    infer_controlflow_shape: object = None,
) -> Kernel | Callable[[_Body], Kernel]:
    """Make a function a kernel, which writes its results to its arguments and returns None.

    Each argument annotated with `Tensor` arrives as a Tensor that shares its memory. `strict` is
    `platform.strict` within the kernel; the other options are for PyPTO's compiler.
    """
    _check_run_mode({} if runtime_options is None else runtime_options)
    decorate = functools.partial(_kernel, strict=arguments.boolean("strict", strict))
    return decorate if func is None else decorate(func)


def _check_run_mode(runtime_options: Mapping[str, Any]) -> None:
    if not isinstance(runtime_options, Mapping):
        raise TypeError(
            f"runtime_options must be a dict, not {arguments.described(runtime_options)}"
        )
    mode = runtime_options.get("run_mode", RunMode.NPU)
    if not isinstance(mode, int | np.integer) or mode not in (RunMode.NPU, RunMode.SIM):
        raise ParameterError(
            f"run_mode is {arguments.described(mode)}; use RunMode.NPU (0) or RunMode.SIM (1)"
        )


def _kernel(body: _Body, strict: bool) -> Kernel:
    runs_later = (
        inspect.isgeneratorfunction,
        inspect.iscoroutinefunction,
        inspect.isasyncgenfunction,
    )
    if not callable(body) or any(test(body) for test in runs_later):
        raise TypeError(f"jit takes a plain function, not {arguments.described(body)}")
    signature = inspect.signature(body)
    with settings.kernel_scope(in_kernel=False):
        declared = declarations(body)

    def run(loans: Loans, call: inspect.BoundArguments) -> None:
        call.apply_defaults()
        for name, declaration in declared.items():
            receive = functools.partial(bound, declaration=declaration, loans=loans)
            parameter = signature.parameters[name]
            call.arguments[name] = _received(parameter, call.arguments[name], receive)
        with settings.kernel_scope(in_kernel=True, strict=strict):
            _refuse_lost(body(*call.args, **call.kwargs))

    @functools.wraps(body)
    def kernel(*positional: Any, **keywords: Any) -> None:
        loans = Loans()
        try:
            run(loans, signature.bind(*positional, **keywords))
        finally:
            loans.settle()

    return opaque(kernel)


def _refuse_lost(returned: object) -> None:
    if isinstance(returned, tuple | list | dict):
        for each in returned.values() if isinstance(returned, dict) else returned:
            _refuse_lost(each)
    elif isinstance(returned, Tensor) and not isinstance(returned, Parameter):
        raise TypeError(
            f"the kernel returns a Tensor of shape {returned.shape}, which would be lost, as its "
            "call returns None; add a parameter for that result, and write `out[:] = result`"
        )


def _received(
    parameter: inspect.Parameter, argument: Any, receive: Callable[[str, object], object]
) -> object:
    if parameter.kind is parameter.VAR_POSITIONAL:
        return tuple(receive(f"{parameter.name}[{at}]", each) for at, each in enumerate(argument))
    if parameter.kind is parameter.VAR_KEYWORD:
        return {name: receive(name, each) for name, each in argument.items()}
    if argument is None and parameter.default is None:
        return None
    return receive(parameter.name, argument)
