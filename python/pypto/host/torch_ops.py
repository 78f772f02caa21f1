"""Importing this module registers the operators under `torch.ops.pypto`.

A call of `host.topk` or `host.route` on a tensor registers its own. Import this to load an exported
or traced program in a process that has made no such call.
"""

from . import _operator, _route_torch  # noqa: F401

__all__: list[str] = []
