"""Finds which of a kernel's arguments are tensors, and what each has to be."""

from __future__ import annotations

import contextlib
import inspect
import re
from collections.abc import Callable
from typing import Any

from .._tensor import Tensor
from .._tensor.declaration import ANY_DIMS, Declaration

_MENTIONS_TENSOR = re.compile(r"(?<!torch\.)\b[Tt]ensor\b")


def declarations(function: Callable[..., Any]) -> dict[str, Declaration]:
    """Return the annotations that are Tensors, by name. Call it where the function is defined."""
    found = {}
    for name, parameter in inspect.signature(function).parameters.items():
        annotation = _evaluated(name, parameter.annotation, inspect.unwrap(function))
        if annotation is Tensor:
            found[name] = Declaration(ANY_DIMS, None)
        elif isinstance(annotation, Tensor):
            of_its_data = Declaration(tuple(annotation.shape), annotation.dtype)
            found[name] = getattr(annotation, "_declaration", of_its_data)
    return found


def _evaluated(name: str, annotation: object, function: Any) -> object:
    # Twice, as `from __future__ import annotations` quotes what is already a string.
    for _ in range(2):
        if not isinstance(annotation, str):
            break
        try:
            annotation = eval(annotation, _visible_names(function))
        except Exception as error:
            if not _MENTIONS_TENSOR.search(annotation):
                return None  # Such as a type that is imported only for a type checker.
            if isinstance(error, NameError):
                raise NameError(
                    f"cannot evaluate the annotation {annotation!r} of the parameter {name!r}: "
                    f"{error}; define that before the kernel"
                ) from None
            raise
    return annotation


def _visible_names(function: Any) -> dict[str, Any]:
    """Return the names that a definition could see.

    A factory's shapes are in no closure if only annotations use them, so look in its frame.
    """
    code, frame, names = function.__code__, inspect.currentframe(), {}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # The cell is still empty.
            names[name] = cell.cell_contents
    while frame is not None:
        if code in frame.f_code.co_consts:
            code, names = frame.f_code, {**frame.f_locals, **names}
        frame = frame.f_back
    return {**function.__globals__, **names}
