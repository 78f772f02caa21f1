"""Importing this module registers the operators under `torch.ops.pypto`.

Tracing a call registers them too. Import this to load an exported or traced program in a process
that has traced none.
"""

from ._topk import composite  # noqa: F401

__all__: list[str] = []
