"""`options(poison=True)`, scratch, and the example kernels with and without poison."""

import runpy

import numpy as np
import pytest
from kernel_tools import NAN, assert_holds, counting, tensor
from processes import ROOT, linux_only, python

import pypto

INT32_MAX = 2**31 - 1


@pypto.options(poison=True)
def test_scratch_is_poisoned_only_in_a_kernel():
    @pypto.jit
    def kernel():
        scratch = pypto.Tensor([3], name="s")
        assert (scratch.shape, scratch.valid_shape, scratch.dim) == ([3], [3], 1)
        scratch[1:] = tensor([5])
        assert_holds(scratch, [NAN, 5, NAN])
        assert type(scratch) is pypto.Tensor and scratch.name == "s"
        for dtype, value in [("INT8", 127), ("UINT64", 2**64 - 1), ("BOOL", True)]:
            assert pypto.Tensor([1], pypto.DataType[f"DT_{dtype}"])[0] == value
        assert_holds(pypto.Tensor([1], pypto.DT_BF16), [NAN])
        assert counting(2, dtype=np.int32, valid=[1])[1] == INT32_MAX
        with pypto.options(poison=False):
            assert_holds(pypto.Tensor([1]), [0])

    kernel()
    assert_holds(pypto.Tensor([1]), [0])


@pypto.options(poison=True)
def test_the_invalid_part_of_each_result():
    x = counting(2, 2, valid=[1, 2])
    values, indices = x.topk(1)
    assert_holds(values, [[1], [NAN]], [1, 1])
    assert_holds(indices, [[1], [INT32_MAX]], [1, 1])
    assert_holds(x.argsort(), [[0, 1], [INT32_MAX] * 2], [1, 2])
    assert_holds(x.gather(1, indices), [[1], [NAN]], [1, 1])
    assert_holds(pypto.matmul(x, counting(2, 1), pypto.DT_FP32), [[1], [NAN]], [1, 1])
    assert_holds(pypto.full([2], 1, pypto.DT_FP32, valid_shape=[1]), [1, NAN], [1])
    assert x.tolist() == [[0, 1], [2, 3]]


def test_a_lost_valid_shape_shows_in_the_result():
    @pypto.jit
    def kernel(scores: pypto.Tensor, best: pypto.Tensor):
        best[:] = pypto.reshape(scores[0:4], [4]).topk(1).values

    scores, best = np.float32([1, 3, 2]), np.zeros(1, np.float32)
    kernel(scores, best)
    assert best == 3
    pypto.options(poison=True)(kernel)(scores, best)
    assert np.isnan(best)


@linux_only
@pytest.mark.parametrize("poison", [False, True])
def test_untouched_scratch_costs_no_memory(poison):
    script = f"""
import mmap, pypto
def resident():
    return int(open("/proc/self/statm").read().split()[1]) * mmap.PAGESIZE
@pypto.options(poison={poison})
@pypto.jit
def kernel():
    before = resident()
    scratch = pypto.Tensor([1024, 1 << 18])
    print(scratch.shape[0], resident() - before)
kernel()
"""
    rows, growth = map(int, python("-c", script).split())
    assert rows == 1024 and growth < 16 << 20


@pytest.mark.parametrize("poison", [False, True])
@pytest.mark.parametrize(
    ("example", "sizes"),
    [
        *(("grouped_routing", [tokens]) for tokens in (0, 1, 64, 77)),
        ("paged_indexer", [5000, 2049, 2048, 2047, 128, 1, 0]),
        ("causal_indexer", [(70, 70), (0, 9), (1, 1), (17, 530), (3, 257)]),
        ("two_stage_topk", [7, 20_000, 50]),
        ("two_stage_topk", [1, 4099, 8]),
    ],
)
def test_an_example_kernel_matches_numpy(example, sizes, poison):
    check = runpy.run_path(str(ROOT / "examples" / "kernels" / f"{example}.py"))["check"]
    with pypto.options(poison=poison):
        check(*sizes)
