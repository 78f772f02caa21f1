"""Importing this module registers the operators under `torch.ops.pypto`.

A call of `pypto.host.topk` on a tensor does so too. Import it by name to load an exported or
traced program in a process that has made no such call.
"""

from . import _operator  # noqa: F401

__all__: list[str] = []
