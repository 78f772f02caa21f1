"""Bit-level CPU models of Ascend C's TopK, sorts, merges and reduction.

Operands are NumPy arrays laid out as on the device. The target is `pypto.platform.npuarch`.
None of them has been compared with a device.
"""

from .._core.enums import TopKAlgo
from ._merge import MergeResult, MrgSort4Info, mrg_sort, mrg_sort4
from ._reduce import get_reduce_max_cnt, repeat_reduce_max
from ._sort import proposal_concat, proposal_extract, rp_sort16, sort32
from ._topk import TopKConfig, TopKInfo, TopKMode, TopKOrder, topk, topk_tmp_size

__all__ = [
    "MergeResult",
    "MrgSort4Info",
    "TopKAlgo",
    "TopKConfig",
    "TopKInfo",
    "TopKMode",
    "TopKOrder",
    "get_reduce_max_cnt",
    "mrg_sort",
    "mrg_sort4",
    "proposal_concat",
    "proposal_extract",
    "repeat_reduce_max",
    "rp_sort16",
    "sort32",
    "topk",
    "topk_tmp_size",
]

# Pickles name the public place.
for _class in (MergeResult, MrgSort4Info, TopKConfig, TopKInfo, TopKMode, TopKOrder):
    _class.__module__ = __name__
