"""The suites. Every public module here is one: see "Adding a suite" in ../README.md."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from ..harness import Harness
from ..report import Report

HEADLINE = "default"


class Suite(NamedTuple):
    name: str
    title: str
    introduction: str
    run: Callable[[Harness], Report]


def find_suites() -> dict[str, Suite]:
    """Return the suites by name, the headline's first."""
    names = [module.name for module in pkgutil.iter_modules(__path__) if module.name[0] != "_"]
    return {name: _load(name) for name in sorted(names, key=lambda name: (name != HEADLINE, name))}


def _load(name: str) -> Suite:
    module = import_module(f"{__name__}.{name}")
    title, _, introduction = (module.__doc__ or name).partition("\n")
    return Suite(name, title.removesuffix("."), " ".join(introduction.split()), module.run)
