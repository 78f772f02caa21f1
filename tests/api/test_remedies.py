"""Every way out that a rule's message gives is followed, and must lead to a result."""

import ast
import dataclasses
import re

import numpy as np
import pytest
from oracle import MERGE, RADIX

import pypto


@dataclasses.dataclass
class Call:
    x: object
    k: int = 2
    dim: int = -1
    algo: pypto.TopKAlgo = MERGE
    target: str = "DAV_3510"
    tile: tuple = ()
    on_host: bool = False

    def run(self):
        with pypto.options(self.tile, self.target):
            if self.on_host:
                return pypto.host.topk(self.x, self.k, self.dim)
            return pypto.topk(self.x, self.k, self.dim, algo=self.algo)


def zeros(*shape, dtype=np.float32):
    return np.broadcast_to(np.zeros((), dtype), shape)


def widened(call):
    cast = pypto.cast(pypto.from_numpy(call.x), pypto.DT_FP32)
    assert np.array_equal(cast, call.x.astype(np.float32))
    return {"x": cast}


CAST = re.escape("cast to FP32, with astype(np.float32) or pypto.cast")
# What a user would change on reading each remedy. None is a remedy that leaves no call to make.
REMEDIES = {
    r"use TILEOP_ND": lambda call: {"x": pypto.Tensor(call.x.shape, call.x.dtype)},
    CAST: widened,
    r"use algo=TopKAlgo.MERGE_SORT and " + CAST: lambda call: {**widened(call), "algo": MERGE},
    r"use algo=TopKAlgo.MERGE_SORT": lambda call: {"algo": MERGE},
    r"call pypto.topk with algo=TopKAlgo.RADIX_SELECT": lambda call: {"algo": RADIX},
    r"(?:keep it and use |use )?pypto.host.topk(?: for any axis)?": lambda call: {"on_host": True},
    r"use pypto.host.topk with k=0": lambda call: {"on_host": True, "k": 0},
    r"reshape the input": lambda call: {"x": call.x.reshape(-1, call.x.shape[-1])},
    r"reshape the input to \[1\]": lambda call: {"x": call.x.reshape(1)},
    r"split the input": lambda call: {"x": call.x[:2]},
    r"skip the call": None,
    r"use dim=-1": lambda call: {"dim": -1},
    r'set pypto.platform.npuarch = "(\w+)"': lambda call, target: {"target": target},
    r"use 1 to (\d+)": lambda call, most: {"k": int(most)},
    r"a legal tile is set_vec_tile_shapes(.+)": lambda call, tile: {"tile": extents(tile)},
    r"call set_vec_tile_shapes\(\) to unset the tile": lambda call: {"tile": ()},
    r"lower k to (\d+) and call set_vec_tile_shapes(.+)": lambda call, k, tile: {
        "k": int(k),
        "tile": extents(tile),
    },
    r"use rows of at most (\d+) and call set_vec_tile_shapes(.+)": lambda call, n, tile: {
        "x": call.x[..., : int(n)],
        "tile": extents(tile),
    },
}


def extents(text):
    return ast.literal_eval(f"[{text[1:-1]}]")


def follow(call, remedy):
    for pattern, changes in REMEDIES.items():
        if match := re.fullmatch(pattern, remedy):
            return changes and dataclasses.replace(call, **changes(call, *match.groups())).run()
    pytest.fail(f"nobody has followed {remedy!r}")


REFUSED = {
    "1": Call(pypto.Tensor([2, 8], format=pypto.TileOpFormat.TILEOP_NZ)),
    **{
        f"2-{dtype}-{target}": Call(zeros(8, dtype=dtype), target=target)
        for dtype in ("float16", "int64", "float64", "bool")
        for target in ("DAV_3510", "DAV_2201")
    },
    "2-radix-float64": Call(zeros(8, dtype="float64"), algo=RADIX),
    "2-radix-bool": Call(zeros(8, dtype="bool"), algo=RADIX),
    "3-scalar": Call(zeros(), 1),
    "3-five-axes": Call(zeros(1, 2, 1, 2, 8)),
    "3-no-rows": Call(zeros(0, 8)),
    "3-no-columns": Call(zeros(8, 0)),
    "4": Call(zeros(2**15, 2**16, dtype="int8"), 1, algo=RADIX),
    "5": Call(zeros(4, 8), dim=0),
    **{
        f"6-{dtype}-{target}": Call(zeros(8, dtype=dtype), algo=RADIX, target=target)
        for dtype in ("float16", "float32")
        for target in ("DAV_2201", "DAV_2002")
    },
    "7": Call(zeros(8), target="DAV_1001"),
    "8-none": Call(zeros(8), 0),
    "8-too-many": Call(pypto.view(zeros(3), [8], [0]), 9),
    "9": Call(zeros(4, 8), tile=(32,)),
    "10": Call(zeros(4, 80), algo=RADIX, tile=(1, 32)),
    "11": Call(zeros(4, 80), 40, tile=(1, 32)),
    "11-no-legal-tile": Call(zeros(4, 9000), 6000, tile=(1, 32)),
    "12": Call(zeros(4, 9000), tile=(1, 8192)),
    "13": Call(zeros(64, 1024), algo=RADIX, tile=(64, 1024)),
    "13-no-legal-tile": Call(zeros(2, 50_000), algo=RADIX, tile=(1, 50_000)),
    "13-no-row-holds-k": Call(zeros(2, 50_000), 20_000, algo=RADIX, tile=(1, 50_000)),
    "warning": Call(zeros(64, 4096), target="A2", tile=(64, 4096)),
}


@pytest.mark.parametrize("call", REFUSED.values(), ids=REFUSED)
def test_each_remedy_works(call):
    with pytest.raises((pypto.PyptoError, pypto.TileCapacityWarning)) as caught:
        call.run()
    for remedy in str(caught.value).rpartition("; ")[2].split(", or "):
        follow(call, remedy)
