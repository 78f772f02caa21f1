"""The package's public names, with their parameters and values.

names.json is this file's output under the first release.
"""

import enum
import inspect
import json

import pypto


def parameters(function):
    try:
        listed = inspect.signature(function).parameters.values()
    except ValueError:  # A built-in constructor.
        return []
    return [str(parameter.replace(annotation=parameter.empty)) for parameter in listed]


def members(owner, path):
    if inspect.ismodule(owner):
        names = owner.__all__
    else:
        inherited = {name for base in owner.__bases__ if is_foreign(base) for name in dir(base)}
        names = [n for n, v in vars(owner).items() if n not in inherited and is_public(n, v)]
    for name in sorted(names):
        value = getattr(owner, name)
        yield f"{path}.{name}", value
        if inspect.ismodule(value) or (inspect.isclass(value) and value.__name__ == name):
            yield from members(value, f"{path}.{name}")


def is_foreign(kind):
    return not kind.__module__.startswith("pypto")


def is_public(name, value):
    return not name.startswith("_") or (name.endswith("_") and inspect.isfunction(value))


def described(value):
    if isinstance(value, int):
        return int(value)
    return parameters(value) if callable(value) and not isinstance(value, enum.EnumMeta) else None


if __name__ == "__main__":
    entries = (f"{json.dumps(p)}: {json.dumps(described(v))}" for p, v in members(pypto, "pypto"))
    print("{\n" + ",\n".join(entries) + "\n}")
