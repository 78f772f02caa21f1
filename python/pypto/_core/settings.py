"""The target, the tile shape, their scopes, and the threads."""

from __future__ import annotations

import contextlib
import functools
import inspect
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar, cast

from .._version import __version__
from . import arguments, scalars, system
from .absent import absent
from .arrays import Array, vector
from .native import go
from .uninherited import Variable, private_variable

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Value = TypeVar("_Value")


class TileShape(tuple[int, ...]):
    """One to four positive extents, or none for no tile: `TileShape(1, 32)`."""

    __slots__ = ()
    __module__ = "pypto"

    def __new__(cls, *extents: int) -> TileShape:
        checked = arguments.integers("a tile shape", extents)
        if checked:
            go.CheckTile(vector(checked))
        return super().__new__(cls, checked)

    def __getnewargs__(self) -> tuple[int, ...]:
        return tuple(self)

    def __repr__(self) -> str:
        return f"TileShape({', '.join(map(str, self))})"


_NO_TILE = TileShape()


def _target_number(name: object) -> int:
    printable = ascii(arguments.text("npuarch", name).strip())[1:-1]
    return int(go.ParseTarget(printable))


class _Packed:
    """The vector that Go reads, made on first use, so that a bad PYPTO_NPU_ARCH spares the import.

    Not a cached_property: before Python 3.12 that holds a lock, which a fork may strand.
    """

    def __get__(self, of: Settings, kind: object) -> Array:
        packed = vector([_target_number(of.npuarch), of.strict, *of.tile])
        return cast(Array, vars(of).setdefault("packed", packed))


@dataclass(frozen=True, eq=False)
class Settings:
    """What the rules depend on. It never changes, so a call sees one consistent state."""

    npuarch: str
    tile: TileShape = _NO_TILE
    strict: bool = True
    poison: bool = False
    in_kernel: bool = False
    outer: Settings | None = None  # The scope to return to.

    @property
    def target(self) -> int:
        """The number of the target."""
        return int(self.packed[0])

    packed = _Packed()


# A kernel cycles through a few tiles many times a millisecond. Equal settings are one object, so
# each is checked and packed once, and each step from one to the next is a look-up.
_shared = functools.lru_cache(256)(Settings)


@functools.lru_cache(256, typed=True)
def _retiled(old: Settings, *extents: object) -> Settings:
    tile = TileShape(*scalars.python_integers(*extents))
    return _shared(old.npuarch, tile, old.strict, old.poison, old.in_kernel, old.outer)


_scope: Variable[Settings] = private_variable("pypto.options")
_process = Settings(os.environ.get("PYPTO_NPU_ARCH") or "DAV_3510")
_process_lock = threading.RLock()


def _renew_lock() -> None:
    global _process_lock
    _process_lock = threading.RLock()  # A thread that did not survive the fork may hold it.


system.after_fork(_renew_lock)


def current() -> Settings:
    """Return the settings of this thread or task."""
    return _scope.get() or _process


def _replaced(old: Settings, changes: dict[str, Any]) -> Settings:
    return replace(old, **changes)


def _update(change: Callable[[Settings, _Value], Settings], value: _Value) -> None:
    """Change the innermost scope, or else the settings of the process."""
    global _process
    if (scope := _scope.get()) is not None:
        _scope.set(change(scope, value))
        return
    with _process_lock:
        _process = change(_process, value)


@contextlib.contextmanager
def kernel_scope(**changes: Any) -> Iterator[None]:
    """Enter a scope that ends where it began, whichever others were left open within it."""
    token = _scope.set(replace(current(), **changes))
    try:
        yield
    finally:
        _scope.reset(token)


def _target_name(name: object) -> str:
    return f"DAV_{_target_number(name)}"


class _Platform:
    """The NPU whose rules apply."""

    __slots__ = ()

    @property
    def npuarch(self) -> str:
        """The target, such as "DAV_3510". It may be set as "3510", "950" or "A2", in any case."""
        return f"DAV_{current().target}"

    @npuarch.setter
    def npuarch(self, name: str) -> None:
        _update(_replaced, {"npuarch": _target_name(name)})

    @property
    def strict(self) -> bool:
        """Whether a tile too large for the device is an error rather than a warning."""
        return current().strict

    @strict.setter
    def strict(self, value: bool) -> None:
        _update(_replaced, {"strict": arguments.boolean("strict", value)})

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            raise absent("pypto.platform", name)

    def __repr__(self) -> str:
        return f"platform(npuarch={self.npuarch!r}, strict={self.strict})"


platform = _Platform()


def set_vec_tile_shapes(*shapes: int | TileShape) -> None:
    """Set the tile, and with it the tile rules: one to four positive ints, or none to unset it."""
    if (scope := _scope.get()) is not None:  # A kernel does this between any two operations.
        try:
            _scope.set(_retiled(scope, *shapes))
            return
        except TypeError:
            pass
    extents: Any = shapes
    if len(shapes) == 1 and isinstance(shapes[0], (list, tuple)):
        if not isinstance(shapes[0], TileShape):
            raise TypeError(
                f"the tile's extents are separate arguments, not {arguments.described(shapes[0])}; "
                "write set_vec_tile_shapes(*tile)"
            )
        extents = tuple(shapes[0])
    _update(_replaced, {"tile": TileShape(*extents)})


def get_vec_tile_shapes() -> list[int]:
    """Return the tile, or an empty list if none is set."""
    return list(current().tile)


class options:
    """Settings for a `with` block or a decorated function, private to the thread or task.

    An argument left as None keeps its value, and `vec_tile_shapes=()` unsets the tile.
    A setter called inside the scope changes only the scope.

    With `poison`, memory that a device leaves undefined reads as NaN or the largest integer rather
    than zero. The keywords after it steer PyPTO's compiler, and have no effect here.
    """

    __module__ = "pypto"

    def __init__(
        self,
        vec_tile_shapes: Sequence[int] | None = None,
        npuarch: str | None = None,
        strict: bool | None = None,
        *,
        poison: bool | None = None,
        name: object = None,
        host_options: object = None,
        codegen_options: object = None,
        pass_options: object = None,
        runtime_options: object = None,
        verify_options: object = None,
        operation_options: object = None,
        debug_options: object = None,
        cube_tile_shapes: object = None,
        conv_tile_shapes: object = None,
        matrix_size: object = None,
    ) -> None:
        self._changes: dict[str, Any] = {}
        if vec_tile_shapes is not None:
            extents = arguments.integers("vec_tile_shapes", vec_tile_shapes)
            self._changes["tile"] = TileShape(*extents)
        if npuarch is not None:
            self._changes["npuarch"] = _target_name(npuarch)
        if strict is not None:
            self._changes["strict"] = arguments.boolean("strict", strict)
        if poison is not None:
            self._changes["poison"] = arguments.boolean("poison", poison)

    # The way back is kept in the context, so that one object can serve many threads at once.
    def __enter__(self) -> None:
        _scope.set(replace(current(), **self._changes, outer=_scope.get()))

    def __exit__(self, *exception: object) -> None:
        _scope.set(current().outer)

    def __call__(self, function: _Function) -> _Function:
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError(
                f"options cannot decorate the generator {function!r}, whose body runs after the "
                "call; use `with pypto.options(...)` around the loop that consumes it"
            )

        def scoped(*positional: Any, **keywords: Any) -> Any:
            with self:
                return function(*positional, **keywords)

        async def scoped_coroutine(*positional: Any, **keywords: Any) -> Any:
            with self:
                return await function(*positional, **keywords)

        wrapper = scoped_coroutine if inspect.iscoroutinefunction(function) else scoped
        return cast(_Function, functools.wraps(function)(wrapper))


def set_num_threads(n: int) -> None:
    """Set the most threads that one call uses, for the whole process."""
    go.SetNumThreads(arguments.integer("n", n))


def get_num_threads() -> int:
    """Return the most threads that one call uses."""
    return int(go.NumThreads())


def show_config() -> None:
    """Print the version, the instruction set, the threads and the target."""
    print(f"pypto-go {__version__}")
    print(f"instruction set: {go.HostISA()}")
    print(f"threads: {get_num_threads()}")
    print(f"target: {platform.npuarch}")
