"""topk_mask and kthvalue."""

import re

import numpy as np
import pytest
from host_cases import DTYPES, assert_same
from job_references import tied_values
from processes import linux_only, run

import pypto
from pypto.host import kthvalue, topk_mask


def ranking(rows, largest, nan, magnitude):
    """Return a stable argsort of each row along the last axis, the best first."""
    if rows.dtype.kind in "iub":  # Exact in uint64, where a negative number's magnitude wraps.
        bits, negative = rows.astype(np.uint64), rows < 0
        keys = np.where(negative, -bits, bits) if magnitude else bits
        if rows.dtype.kind == "i" and not magnitude:
            keys = keys + np.uint64(2**63)
        return np.argsort(~keys if largest else keys, kind="stable")
    keys = np.abs(rows.astype(float)) if magnitude else rows.astype(float)
    missing, nan_leads = np.isnan(keys), nan == "first" or (nan == "largest" and largest)
    return np.lexsort((np.where(missing, 0, -keys if largest else keys), missing != nan_leads))


def check(x, ks, dim, largest=True, nan="largest", magnitude=False):
    rows = x.reshape(-1) if dim is None else np.moveaxis(x, dim, -1)
    order = ranking(rows, largest, nan, magnitude)
    for k in ks:
        wanted = np.zeros(rows.shape, bool)
        np.put_along_axis(wanted, order[..., :k], True, -1)
        wanted = wanted.reshape(x.shape) if dim is None else np.moveaxis(wanted, -1, dim)
        assert_same([topk_mask(x, k, dim, largest, magnitude=magnitude, nan=nan)], [wanted])
        if k:
            last = order[..., k - 1 : k]
            cut = kthvalue(x, k, dim, largest, magnitude=magnitude, nan=nan)
            assert_same(cut, (np.take_along_axis(rows, last, -1)[..., 0], last[..., 0]))


def random_values(random, dtype, shape):
    if random.random() < 0.4:
        return tied_values(random, dtype, shape)
    values = random.normal(size=shape) * (100 if dtype.itemsize < 4 else 1e6)
    return (values if dtype.kind not in "iub" else values.astype(np.int64)).astype(dtype)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_any_layout_matches_a_stable_sort(dtype):
    random = np.random.default_rng(0)
    shapes = [
        (3000, 4),
        (7, 50, 3),
        (2, 2),
        (5, 3, 70),
        (3, 257),
        (70, 2, 333),
        (2, 5000),
        (3, 33_000),
        (70_001,),
        (1,),
    ]
    for shape in shapes * 3:
        x = random_values(random, dtype, shape)
        x = np.asarray(x.T, order="C").T if random.random() < 0.4 else x
        x = x[..., :: random.choice([1, 1, -1, 2])]
        moved = random.integers(x.ndim)
        x, dim = np.moveaxis(x, -1, moved), random.choice([None, moved, moved - x.ndim])
        x = np.ascontiguousarray(x) if random.random() < 0.3 else x
        n = x.size if dim is None else x.shape[dim]
        ks = {0, 1, min(n, 3), n // 2, int(random.integers(n + 1)), n}
        largest, magnitude = random.random(2) < 0.5
        check(x, ks, dim, largest, str(random.choice(["first", "largest", "last"])), magnitude)


@pytest.mark.parametrize("pattern", ["normal", "rising", "half zeros", "bytes"])
def test_a_long_row_on_several_threads(pattern):
    x = np.random.default_rng(1).standard_normal(600_000, np.float32)
    x = {"rising": np.sort(x), "half zeros": x.clip(0), "bytes": (x * 40).astype("i1")}.get(
        pattern, x
    )
    pypto.set_num_threads(3)
    check(x, [2000, 299_000, 450_000], 0, magnitude=pattern == "bytes")


def test_ties_and_the_most_negative_integer():
    assert topk_mask([1, 1, 1], 1).tolist() == [True, False, False]
    assert topk_mask([1, 1, 1], 2, largest=False).tolist() == [True, True, False]
    assert kthvalue(np.int8([127, -128, 0]), 1, largest=True, magnitude=True) == (-128, 1)
    assert kthvalue([5.0, 1.0, 3.0], 1) == (1, 1)


def test_nothing_to_cut():
    assert topk_mask(np.zeros((2, 0)), 0).shape == (2, 0)
    assert kthvalue(np.zeros((0, 3)), 2).indices.shape == (0,)
    assert topk_mask(7.0, 1).item() is True
    assert kthvalue(7.0, 1) == (7, 0)


def test_a_tables_missing_value_loses(extra):
    column = extra("pandas").Series([1, None, 3])
    assert topk_mask(column, 1).tolist() == [False, False, True]
    assert kthvalue(column, 1, largest=True) == (3, 2)


@linux_only
@pytest.mark.parametrize("dtype", ["int8", "float16", "float32"])
def test_extra_memory_is_under_a_twentieth(dtype):
    run(f"""
def peak():
    return 1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
pypto.set_num_threads(2)
part = (np.random.default_rng(0).standard_normal(100_003, np.float32) * 40).astype("{dtype}")
x = np.resize(part, 48_000_000 // part.itemsize)
pypto.host.topk(x, 1)  # Starts the threads.
pypto.host.topk_mask(x[:99_000], 9000, magnitude=True)
before = peak()
pypto.host.kthvalue(x, x.size // 2)
assert peak() - before < x.nbytes / 20, peak() - before
mask = pypto.host.topk_mask(x, x.size // 2, magnitude=True)
assert peak() - before - mask.nbytes < x.nbytes / 20, peak() - before - mask.nbytes
""")


@pytest.mark.parametrize("dim", [None, 0, -1])
def test_tensors_and_the_gradient_of_the_cut(torch, dim):
    x = torch.tensor([[1.0, -5.0, 3.0], [2.0, 4.0, -6.0]], requires_grad=True)
    mask = topk_mask(x, 2, dim, magnitude=True)
    values, _ = kthvalue(x, 2, dim, True, magnitude=True)
    values.sum().backward()
    assert mask.dtype == torch.bool
    assert x.grad.equal((mask & ~topk_mask(x, 1, dim, magnitude=True)).float())


@pytest.mark.parametrize("job", [topk_mask, kthvalue])
@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"k": 4}, pypto.ParameterError, "k=4"),
        ({"k": -1}, pypto.ParameterError, "k=-1"),
        ({"k": 7, "dim": None}, pypto.ParameterError, "6 elements"),
        ({"k": 1.0}, TypeError, "k"),
        ({"dim": 2}, IndexError, "dim=2"),
        ({"magnitude": 1}, TypeError, "magnitude"),
        ({"nan": "skip"}, pypto.ParameterError, "'skip'"),
        ({"x": np.zeros(3, complex)}, TypeError, "complex"),
    ],
)
def test_refusals(job, arguments, error, words):
    with pytest.raises(error, match=re.escape(words)):
        job(**{"x": np.zeros((2, 3)), "k": 2, **arguments})


def test_kthvalue_counts_from_one():
    with pytest.raises(pypto.ParameterError, match="use 1 to 3"):
        kthvalue([1, 2, 3], 0)
