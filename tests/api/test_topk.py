"""topk gives exactly what a stable sort gives."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import ALGO_DTYPES, DTYPES, MERGE, RADIX, assert_exact, bits, random_bits

import pypto

each_algo_and_dtype = pytest.mark.parametrize(("algo", "dtype"), ALGO_DTYPES, ids=str)
each_direction = pytest.mark.parametrize("largest", [True, False])

# dtype, data (hexadecimal is bits), largest, indices
ORDERING = {
    "ties": ("float32", [7, 9, 7, 9, 7], True, [1, 3, 0, 2]),
    "nan_largest": ("float32", [4, 6, 5, "nan"], True, [3, 1]),
    "nan_smallest": ("float32", [4, "nan", 6, 5], False, [1, 0]),
    "negative_nan": ("float32", [1, "0xFFC00000", "inf", "-inf"], True, [1, 2]),
    "nan_beside_inf": ("float32", ["inf", "nan", 2, "inf"], True, [1, 0]),
    "zeros": ("float32", ["0x80000000", 0, "0x00000001", "0x80000000"], True, [2, 0, 1]),
    "masked": ("float32", ["-inf", 3, "-inf", "-inf"], True, [1, 0, 2]),
    "int_min": ("int8", [6, -128, 2], False, [1, 2]),
    "uint64": ("uint64", [3, 0, 18446744073709551615, 9223372036854775808], False, [1, 0]),
    "bf16": ("bfloat16", ["0x7F00", "0x7F80", "0x7FC0"], True, [2, 1, 0]),
}


@pytest.mark.parametrize("name", ORDERING)
def test_ordering(name):
    dtype, data, largest, want = ORDERING[name]
    x = np.zeros(len(data), dtype)
    for i, item in enumerate(data):
        if str(item).startswith("0x"):
            bits(x)[i] = int(item, 16)
        else:
            x[i] = float(item) if isinstance(item, str) else item
    for algo in (MERGE, RADIX) if dtype == "float32" else (RADIX,):
        for run in (pypto.topk, lambda *arguments: pypto.explain(*arguments).run()):
            values, indices = run(x, len(want), None, largest, algo)
            assert indices.tolist() == want
            assert bits(values).tolist() == bits(x)[want].tolist()


def test_the_documented_example():
    x = pypto.tensor([2, 3], pypto.DT_FP32)
    x[:] = [[1, 2, 3], [1, 2, 3]]
    pypto.set_vec_tile_shapes(1, 32)
    for y in (pypto.topk(x, 2, -1, True, MERGE), x.topk(2), x.topk(k=2, dim=1, largest=True)):
        assert y[0].tolist() == y.values.tolist() == [[3, 2], [3, 2]]
        assert y[1].tolist() == y.indices.tolist() == [[2, 1], [2, 1]]
        assert (y.values.dtype, y.indices.dtype) == (pypto.DT_FP32, pypto.DT_INT32)


@each_algo_and_dtype
@each_direction
def test_lengths_around_vectors_runs_and_chunks(algo, dtype, largest):
    rng = np.random.default_rng(0)
    for edge in (2, 4, 8, 16, 32, 64, 96, 128, 256, 1024, 4096, 8192):
        for n in (edge - 1, edge, edge + 1):
            x = random_bits(rng, (2, n), dtype)
            for k in {min(k, n) for k in (1, 5, 16, 17, n // 3 + 1, n)}:
                assert_exact(pypto.topk(x, k, None, largest, algo), x, k, largest)
            assert_exact(pypto.explain(x, k, None, largest, algo).run(), x, k, largest)


@each_algo_and_dtype
@pytest.mark.parametrize("shape", [(70,), (3, 70), (2, 3, 70), (2, 1, 3, 70)])
def test_every_k_at_every_rank(algo, dtype, shape):
    x = random_bits(np.random.default_rng(1), shape, dtype)
    before = x.tobytes()
    for k in range(1, 71):
        assert_exact(pypto.topk(x, k, len(shape) - 1, k % 2 == 0, algo), x, k, k % 2 == 0)
    assert x.tobytes() == before


@pytest.mark.parametrize("shape", [(1, 300_001), (3, 100_003), (5000, 65)])
@pytest.mark.parametrize("share", [0, 0.001, 0.1, 1])
def test_threads_change_nothing(shape, share):
    x = np.random.default_rng(2).integers(-500, 500, shape).astype(np.float32)
    k = max(3, int(share * shape[1]))
    for threads in (1, 2, 5):
        pypto.set_num_threads(threads)
        assert_exact(pypto.topk(x, k), x, k)


def test_portable_kernels_give_the_same_bits():
    script = """
import hashlib, numpy as np, pypto
from oracle import ALGO_DTYPES, random_bits
digest, rng = hashlib.sha256(), np.random.default_rng(3)
for algo, dtype in ALGO_DTYPES:
    for n, k in [(7, 7), (33, 4), (1000, 16), (5003, 50), (5003, 4000)]:
        for part in pypto.topk(random_bits(rng, (3, n), dtype), k, None, n < 99, algo):
            digest.update(part.numpy().tobytes())
pypto.show_config()
print(digest.hexdigest())
"""
    path = os.pathsep.join(sys.path)
    best, portable = (
        subprocess.check_output(
            [sys.executable, "-c", script],
            env={**os.environ, "PYPTO_ISA": isa, "PYTHONPATH": path},
            text=True,
        )
        for isa in ("", "portable")
    )
    assert "instruction set: portable" in portable
    assert best.split()[-1] == portable.split()[-1]


def test_strided_arrays_are_read_in_place():
    whole = np.random.default_rng(4).standard_normal((40, 300)).astype(np.float32)
    for x in (whole.T, whole[::-1, ::-3], whole[5:9, 7:], np.broadcast_to(whole[0], (3, 300))):
        assert_exact(pypto.topk(x, 20), x, 20)
        assert_exact(pypto.explain(x, 20).run(), x, 20)


@st.composite
def calls(draw):
    algo, dtype = draw(st.sampled_from([*ALGO_DTYPES, *[(MERGE, DTYPES[0])] * 5]))
    n = draw(st.integers(1, 3000))
    shape = (*draw(st.lists(st.integers(1, 3), max_size=2)), n)
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    x = random_bits(rng, shape, dtype)
    kind = draw(st.sampled_from(["bit patterns", "heavy ties", "adjacent"]))
    if kind == "heavy ties":
        x = rng.choice(x.ravel()[: draw(st.integers(1, 4))], shape)
    elif kind == "adjacent":  # Around a random value, a zero or an infinity.
        with np.errstate(invalid="ignore"):
            edges = np.array([0.0, -0.0, np.inf, -np.inf]).astype(dtype)
        centre = bits(np.append(edges, x.ravel()[:1]))[draw(st.integers(0, 4))]
        x = (centre + rng.integers(-9, 10, shape).astype(centre.dtype)).view(dtype)
    return x, draw(st.integers(1, n)), draw(st.booleans()), algo


@settings(max_examples=400)
@given(calls(), st.integers(0, 200))
def test_host_and_graph_equal_a_stable_sort(call, spare):
    x, k, largest, algo = call
    width = spare + (k if algo is MERGE else x.shape[-1])
    with pypto.options(vec_tile_shapes=(*[2 if algo is MERGE else 1] * (x.ndim - 1), width)):
        assert_exact(pypto.topk(x, k, None, largest, algo), x, k, largest)
        assert_exact(pypto.explain(x, k, None, largest, algo).run(), x, k, largest)


def test_a_torch_input_stays_resizable(torch):
    x, index = torch.tensor([1.0, 3.0, 2.0]), torch.tensor([1])
    assert pypto.topk(x, 1).indices.tolist() == pypto.argsort(x)[2:].tolist() == [1]
    assert pypto.gather(x, 0, index).tolist() == [3]
    assert len(x.resize_(1000)) == len(index.resize_(1000))
