"""Registers every declared operator under `torch.ops.pypto`, and calls one."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import torch
from torch import Tensor

from ..._core.arrays import NUMPY_DTYPES, readable, stand_in
from ..._core.dynamo import opaque
from ..._core.enums import DataType
from ..._core.errors import ParameterError
from ..._core.torch_kinds import check_dense, in_memory
from ..._core.torch_memory import TORCH_DTYPES, is_plain
from ..._core.torch_private import example_of, private
from ..._tensor import TopKResult
from .._job import Layout, StandIn, as_array, data_type
from . import onnx
from .declaration import DECLARED, Declaration

# The operators live as long as this does.
library: Any = torch.library.Library("pypto", "FRAGMENT")  # type: ignore[no-untyped-call]
TAGS = (torch.Tag.pt2_compliant_tag,)


def call(name: str, tensors: Sequence[tuple[int, str]], arguments: Sequence[Any]) -> Any:
    """Call an operator. Dynamo traces this function and `as_tensor`, and none below them."""
    if onnx.is_exporting():
        raise ParameterError(
            f"ONNX has nothing like pypto::{name}; build that step from pypto.host.topk and "
            "torch's own operators, or use torch.export"
        )
    given = list(arguments)
    for place, word in tensors:
        if given[place] is not None:
            given[place] = as_tensor(word, given[place]).detach()
    return getattr(torch.ops.pypto, name).default(*given)


def as_tensor(name: str, value: Any) -> Any:
    """Return an operand as a tensor that the operators take. Python's floats stay float64."""
    if isinstance(value, Tensor):
        check_dense(value)
    if isinstance(value, (Tensor, torch.fx.Proxy)):
        return value
    if not torch.compiler.is_dynamo_compiling() and not _is_symbolic(value):
        array, element = readable(as_array(name, value))
        if element is DataType.DT_BF16:  # Torch does not know NumPy's.
            return as_tensor(name, array.view("int16")).view(torch.bfloat16)
        return torch.as_tensor(array.copy(), device="cpu")
    if isinstance(value, (list, tuple)) and _is_symbolic(value):
        return torch.stack([as_tensor(name, part) for part in value])
    dtype = torch.float64 if _holds(value, (float, torch.SymFloat)) else None
    if isinstance(value, (float, torch.SymFloat)):  # Dynamo would recompile `full` for each value.
        return torch.ones((), dtype=dtype, device="cpu") * value
    if isinstance(value, (int, torch.SymInt)):
        return torch.full((), value, device="cpu")  # Which keeps a size symbolic.
    return torch.as_tensor(value, dtype=dtype, device="cpu")


def _is_symbolic(value: object) -> bool:
    return _holds(value, (torch.SymInt, torch.SymFloat))


def _holds(value: object, kinds: tuple[type, ...]) -> bool:
    if isinstance(value, (list, tuple)):
        return any(_holds(part, kinds) for part in value)
    return isinstance(value, kinds)


def _real(job: Declaration, *arguments: Any) -> Any:
    """Run a job on tensors that are as readable as those of a direct call."""
    return job.kernel(
        *(in_memory(a) if isinstance(a, Tensor) and not is_plain(a) else a for a in arguments)
    )


def _fake(job: Declaration, first: Tensor, *rest: Any) -> Any:
    for place, name in job.tensors[1:]:
        if (other := rest[place - 1]) is not None and other.is_meta and not first.is_meta:
            raise ParameterError(
                f"{name} is a meta tensor, but {job.tensors[0][1]} holds data; "
                f"pass {name} on the CPU"
            )
    with suppress(_Unknown):  # Such a call is checked when it runs.
        example, *others = map(_example, (first, *rest))
        job.kernel(example.view(StandIn), *others)
    layouts = (
        Layout(a.shape, data_type(a.dtype)) if isinstance(a, Tensor) else a for a in (first, *rest)
    )
    made = [first.new_empty(s, dtype=TORCH_DTYPES[t]) for s, t in job.results(*layouts)]
    return made[0] if len(made) == 1 else tuple(made)


class _Unknown(Exception):
    """A size depends on data."""


def _example(value: Any) -> Any:
    """Return an argument as it is in the call that is traced, without pinning a symbol to that."""
    if isinstance(value, Tensor):
        return stand_in([*map(_example, value.shape)], NUMPY_DTYPES[data_type(value.dtype)])
    if isinstance(value, torch.SymInt) and (value := example_of(value)) is None:
        raise _Unknown
    return value


def _batched(job: Declaration, info: Any, axes: Sequence[int | None], *arguments: Any) -> Any:
    run, given = getattr(torch.ops.pypto, job.name).default, list(arguments)
    if all(word in job.rows or axes[place] is None for place, word in job.tensors):
        for place, word in job.tensors:
            if word in job.rows and given[place] is not None:
                given[place] = _batch_first(given[place], axes[place], info.batch_size)
        made = job.batch(run, *given) if job.batch else run(*given)
    else:
        members = [run(*_member(arguments, axes, i)) for i in range(info.batch_size)]
        is_one = isinstance(members[0], Tensor)
        made = (
            torch.stack(members) if is_one else tuple(map(torch.stack, zip(*members, strict=True)))
        )
    return made, 0 if isinstance(made, Tensor) else (0,) * len(made)


def _batch_first(tensor: Tensor, axis: int | None, size: int) -> Tensor:
    return tensor.expand(size, *tensor.shape) if axis is None else tensor.movedim(axis, 0)


def _member(arguments: Sequence[Any], axes: Sequence[int | None], number: int) -> list[Any]:
    pairs = zip(arguments, axes, strict=True)
    return [x.select(axis, number) if isinstance(axis, int) else x for x, axis in pairs]


for _job in DECLARED:
    library.define(_job.schema, tags=TAGS)
    library.impl(_job.name, opaque(partial(_real, _job)), "CPU")
    library.impl(_job.name, torch.library.fallthrough_kernel, "Autograd")
    torch.library.register_fake(f"pypto::{_job.name}", partial(_fake, _job), lib=library)
    torch.library.register_vmap(f"pypto::{_job.name}", partial(_batched, _job), lib=library)
for _result in {TopKResult, *(job.returns for job in DECLARED if job.returns)}:
    _public = f"{_result.__module__}.{_result.__name__}"
    private.register_namedtuple(_result, serialized_type_name=_public)
