"""Refuses the values of Go's own environment variables that would end the process as Go starts."""

import os
import re

from .errors import ParameterError

_UNITS = {"": 0, "B": 0, "KiB": 10, "MiB": 20, "GiB": 30, "TiB": 40}
_MOST_THREADS = 10_000  # Go's own limit. It sets memory aside for each that GOMAXPROCS names.


def _is_memory_limit(text: str) -> bool:
    size = re.fullmatch(r"\+?([0-9]{1,19})(|B|[KMGT]iB)", text)
    return text in ("", "off") or (size is not None and int(size[1]) << _UNITS[size[2]] < 2**63)


def _number(text: str) -> int:
    """Go passes over what is not a 32-bit integer."""
    number = int(text) if re.fullmatch(r"[+-]?[0-9]{1,99}", text) else 0
    return number if -(2**31) <= number < 2**31 else 0


def _refusal(name: str, remedy: str) -> ParameterError:
    return ParameterError(
        f"{name}={os.environ[name]!r} would end the process, since the engine's Go runtime reads "
        f"it; unset it, or {remedy}"
    )


def require_harmless() -> None:
    """Raise an error that names the first such variable."""
    if not _is_memory_limit(os.environ.get("GOMEMLIMIT", "")):
        raise _refusal(
            "GOMEMLIMIT", "write a whole number with B, KiB, MiB, GiB or TiB, as in 4GiB"
        )
    if _number(os.environ.get("GOMAXPROCS", "")) > _MOST_THREADS:
        raise _refusal("GOMAXPROCS", f"use at most {_MOST_THREADS}")
    for setting in os.environ.get("GODEBUG", "").split(","):
        name, _, value = setting.partition("=")
        if name == "cgocheck" and _number(value) > 1:
            raise _refusal("GODEBUG", f"take {setting} out of it")
