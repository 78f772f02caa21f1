"""A bool array may hold any bytes, and NumPy reads all but 0 as true."""

import numpy as np
import pytest

from pypto import host


def stream(x, k, largest):
    best = host.RunningTopK(k, largest)
    best.update(x[None, :2])
    best.update(x[None, 2:])
    return best.result().indices


def tiled(x, axis):
    return np.stack([x.view(np.uint8)] * 70, axis).view(bool)


JOBS = {
    "topk": lambda x, k, largest: host.topk(x, k, -1, largest).indices,
    "rows": lambda x, k, largest: host.topk(tiled(x[:5000], 0), min(k, 9), 1, largest).indices,
    "columns": lambda x, k, largest: host.topk(tiled(x[:5000], 1), min(k, 9), 0, largest).indices,
    "segments": lambda x, k, largest: host.segment_topk(x, [0, len(x)], k, largest).indices,
    "groups": lambda x, k, largest: host.group_topk(x, np.arange(len(x)) % 2, k, largest).indices,
    "mask": lambda x, k, largest: host.topk_mask(x, k, -1, largest),
    "kthvalue": lambda x, k, largest: host.kthvalue(x, k, -1, largest).indices,
    "running": stream,
}


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
@pytest.mark.parametrize("largest", [True, False])
def test_the_truths_tie(job, largest):
    for length in (3, 40, 5000, 70_000):
        for pattern in [2, 0, 1, 255, 128], [2, 255, 1]:
            raw = np.resize(np.uint8(pattern), length)
            for k in (1, 3, length // 2 + 1):
                np.testing.assert_equal(job(raw.view(bool), k, largest), job(raw != 0, k, largest))
