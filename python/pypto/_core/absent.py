"""The error for a name that a kernel asks for and this package lacks."""

from collections.abc import Callable
from typing import NoReturn


def absent(owner: str, name: str) -> AttributeError:
    """Return the error for `owner.name`."""
    return AttributeError(
        f"{owner} has no attribute {name!r}. pypto-go holds the part of PyPTO that top-k kernels "
        "use, and its manual lists that part: see docs/frontend.md"
    )


def in_module(owner: str) -> Callable[[str], NoReturn]:
    """Return a module's `__getattr__`."""

    def refuse(name: str) -> NoReturn:
        raise absent(owner, name)

    return refuse
