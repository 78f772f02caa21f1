"""The Tensor that a kernel receives."""

from collections.abc import Sequence

from .tensor import Tensor, adopt


class Parameter(Tensor):
    """A Tensor over the caller's memory, which `move` writes rather than replaces."""

    __slots__ = ("_sizes",)

    _sizes: Sequence[int]

    @property
    def shape(self) -> list[int]:
        """The size of each axis: a SymbolicScalar where the annotation says DYNAMIC."""
        return list(self._sizes)


def as_parameter(tensor: Tensor, name: str, sizes: Sequence[int]) -> Parameter:
    """Return the parameter that shares a tensor's memory and reports its shape as `sizes`."""
    parameter = object.__new__(Parameter)
    adopt(parameter, tensor)
    parameter.name, parameter._sizes = name, sizes
    return parameter
