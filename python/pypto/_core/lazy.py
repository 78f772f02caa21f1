"""Names that are found on first use, and cost a dictionary look-up from then on."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


class Lazy:
    """A namespace that asks a function for each name, once. Clearing its `vars` starts over."""

    __slots__ = ("__dict__", "_find")

    def __init__(self, find: Callable[[str], Any]) -> None:
        self._find = find

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # Probes by inspect, doctest or a notebook must load nothing.
            raise AttributeError(name)
        return vars(self).setdefault(name, self._find(name))


def module(name: str) -> Any:
    """Stand for a module that imports torch or Dask, in eager code.

    An import statement takes a microsecond each time. Dynamo follows only that, though.
    """
    return Lazy(lambda member: getattr(import_module(name), member))
