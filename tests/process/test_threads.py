"""Python's threads and tasks around the engine, and the engine's own threads."""

import asyncio
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from processes import run

import pypto
from pypto._core import settings

HAS_GIL = getattr(sys, "_is_gil_enabled", lambda: True)()
RADIX = pypto.TopKAlgo.RADIX_SELECT


def together(count, job):
    """Call job(number, barrier) in that many threads."""
    barrier = threading.Barrier(count, timeout=60)
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(lambda number: job(number, barrier), range(count)))


def test_32_threads_get_their_own_answers_and_errors():
    def job(number, barrier):
        shape = [(3, 50), (64, 2000), (1, 200_000), (4, 30_000)][number % 4]
        dtype = [np.float32, np.int16, np.int64][number % 3]
        x = np.random.default_rng(number).integers(-9999, 9999, shape).astype(dtype)
        order = np.argsort(x, kind="stable")
        barrier.wait()
        for k in [1, 40, shape[1] // 8] * 4:
            pypto.set_num_threads(1 + (number + k) % 4)
            assert np.array_equal(pypto.topk(x, k, None, False, RADIX).indices, order[:, :k])
            assert np.array_equal(pypto.host.topk(x.T, k, 0, False).indices.T, order[:, :k])
            with pytest.raises(pypto.ParameterError, match=f"k={-number} "):
                pypto.topk(x, -number, algo=RADIX)

    together(32, job)


def test_the_gil_is_released():
    # With no forced switches, the main thread runs during the call only if the call lets it.
    run("""
        sys.setswitchinterval(1000)
        out = np.zeros((2**23, 1), np.float32), np.zeros((2**23, 1), np.int64)
        x = endless()
        threading.Thread(target=lambda: pypto.host.topk(x, 1, out=out), daemon=True).start()
        while not out[1][0, 0]:
            time.sleep(0.01)
        assert out[1][-1, 0] == 0
    """)


def assert_widest_k_is(width):
    x = np.arange(100, dtype=np.float32)
    assert pypto.get_vec_tile_shapes() == [width]
    assert pypto.topk(x, width).indices.shape == [width]
    with pytest.raises(pypto.TileShapeError):
        pypto.topk(x, width + 1)


def test_scopes_stay_in_their_threads():
    shared = pypto.options(npuarch="DAV_2201")
    pypto.set_vec_tile_shapes(50)

    def job(number, barrier):
        with shared if number % 2 else pypto.options():
            pypto.set_vec_tile_shapes(number + 1)
            barrier.wait()
            assert_widest_k_is(number + 1)
            assert pypto.platform.npuarch == ("DAV_2201" if number % 2 else "DAV_3510")
            barrier.wait()
        assert_widest_k_is(50)

    together(32, job)
    assert_widest_k_is(50)


@pytest.mark.parametrize("way", ["directly", "in a task", "in a scope of its own"])
def test_a_thread_started_within_a_scope_is_outside_it(way):
    async def in_a_task():
        return pypto.get_vec_tile_shapes()

    def tile():
        if way == "in a scope of its own":
            with pypto.options(strict=False):
                assert pypto.get_vec_tile_shapes() == [50]
        return asyncio.run(in_a_task()) if way == "in a task" else pypto.get_vec_tile_shapes()

    pypto.set_vec_tile_shapes(50)
    with ThreadPoolExecutor(1) as pool:
        with pypto.options(vec_tile_shapes=[8]):
            assert pool.submit(tile).result() == [50]
        assert pool.submit(tile).result() == [50]


def test_a_thread_started_within_a_kernel_is_outside_it():
    @pypto.frontend.jit
    def kernel(t: pypto.Tensor([4], pypto.DT_FP32)):
        with ThreadPoolExecutor(1) as pool:
            seen.extend([settings.current(), pool.submit(settings.current).result()])

    seen = []
    kernel(np.ones(4, np.float32))
    assert [state.in_kernel for state in seen] == [True, False]


def test_many_threads_make_their_first_call_at_once():
    run("""
        from concurrent.futures import ThreadPoolExecutor
        x, barrier = np.float32([[1, 3, 2]]), threading.Barrier(12)
        def running():
            best = pypto.host.RunningTopK(1)
            best.update(x)
            return best.result().indices
        calls = [
            lambda: pypto.topk(x, 1).indices,
            lambda: pypto.host.topk(x, 1).indices,
            lambda: pypto.host.route(x, 1)[1],
            running,
        ]
        def first(call):
            barrier.wait()
            return call().tolist()
        with ThreadPoolExecutor(12) as pool:
            assert list(pool.map(first, calls * 3)) == [[[1]]] * 12
    """)


def test_scopes_stay_in_their_tasks():
    @pypto.options(vec_tile_shapes=[50])
    async def task(width):
        with pypto.options(vec_tile_shapes=[width]):
            await asyncio.sleep(0)
            assert_widest_k_is(width)
            await asyncio.to_thread(assert_widest_k_is, width)
        await asyncio.sleep(0)
        assert_widest_k_is(50)

    async def bystander():
        for _ in range(3):
            assert pypto.get_vec_tile_shapes() == []
            await asyncio.sleep(0)

    async def main():
        await asyncio.gather(bystander(), *map(task, range(1, 9)))

    asyncio.run(main())


@pytest.mark.parametrize("isa", ["", "portable"])
def test_writing_the_input_during_calls_keeps_indices_in_range(isa):
    script = """
        pypto.set_num_threads(3)
        random, size = np.random.default_rng(0), 1 << 19
        memory = np.zeros(size, np.uint8)
        noise = random.integers(0, 256, size, np.uint8)
        fillings = [noise, 0, 0xFF, np.sort(noise), 0x80, 0x7F]
        def scribble():
            for filling in fillings:
                memory[:] = filling
        in_background(scribble)
        sys.setswitchinterval(1e-4)
        radix = pypto.TopKAlgo.RADIX_SELECT
        for dtype in (np.int8, np.float16, np.float32, np.int64):
            for length in (32, 512, 8192, -1):
                x = memory.view(dtype).reshape((-1, length) if length > 0 else (1, -1))
                n = x.shape[1]
                for k in (1, 8, n // 16, n // 2):
                    for result in (
                        pypto.topk(x, k, algo=radix),
                        pypto.explain(x[:8], k, algo=radix).run(),
                        pypto.host.topk(x, k, largest=False),
                        pypto.host.topk(x, k, sorted=False),
                        pypto.host.topk(x[:, ::-1], k),
                    ):
                        indices = np.asarray(result.indices)
                        assert 0 <= indices.min() and indices.max() < n, (dtype, n, k)
    """
    run(script, PYPTO_ISA=isa)


@pytest.mark.skipif(not HAS_GIL, reason="NumPy frees the old shape under its readers")
def test_reshaping_the_array_during_calls_does_not_reach_the_engine():
    run("""
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)  # Of assigning a shape, in NumPy 2.5.
        x = np.arange(1 << 18, dtype=np.float32)
        shapes = [(1 << 18,), (4, 1 << 16), (2, 2, 64, 1024), (8, 8, 4096)]
        tensor, seen = pypto.from_numpy(x), set()
        exported = tensor.numpy()
        def reshape():
            for shape in shapes:
                x.shape = exported.shape = shape
                time.sleep(0)
        in_background(reshape)
        sys.setswitchinterval(1e-5)
        rounds = 0
        while (rounds := rounds + 1) < 200 or len(seen) < len(shapes):
            assert tensor.topk(1).indices.tolist() == [x.size - 1]
            for topk in (pypto.topk, pypto.host.topk):
                values, indices = map(np.asarray, topk(x, 1))
                n = x.size // values.size
                assert (indices == n - 1).all()
                assert np.array_equal(values.ravel(), np.arange(n - 1, x.size, n))
                seen.add(n)
    """)


def test_idle_workers_use_no_cpu():
    script = """
        pypto.set_num_threads(8)
        for _ in range(20):
            check()
        time.sleep(0.1)
        before = time.process_time()
        time.sleep(0.5)
        assert time.process_time() - before < 0.025  # One polling worker would take 0.5.
    """
    run(script, OPENBLAS_NUM_THREADS="1")


def test_interpreter_exits_while_daemon_threads_are_inside_calls():
    script = """
        import atexit
        atexit.register(lambda: print(check(1).indices.shape))
        pypto.set_num_threads(4)
        threading.Thread(target=pypto.host.topk, args=(endless(), 1), daemon=True).start()
        def refusal():
            with raises(pypto.ParameterError):
                check(0)
        for job in (check, check, refusal, lambda: pypto.explain(np.ones(9999, "f"), 5).run()):
            in_background(job)
    """
    for _ in range(3):
        assert run(script) == "[8, 1]\n"


def test_a_call_outlives_its_daemon_thread():
    # At exit CPython ends the thread, and the C library wipes the deep part of its stack.
    script = """
        from pypto._core.native import go
        rows = 2**20
        logits, bias = np.broadcast_to(np.float32(0), (rows, 256)), np.arange(256, dtype="f")
        weights, experts = np.zeros((rows, 1), "f"), np.full((rows, 1), -1)
        def route(depth):
            if depth:
                return list(map(route, [depth - 1]))
            go.Route(logits, bias, 1, True, 1, 1, 1, True, 1.0, weights, experts)

        class Witness:
            def __del__(self, chosen=experts.data.cast("B").cast("q"), lock=threading.Lock()):
                while chosen[-1] < 0:
                    lock.acquire(timeout=0.01)  # On Windows, time.sleep fails this late.
                print(set(chosen), flush=True)

        pypto.set_num_threads(1)
        sys.modules["witness"] = Witness()
        threading.Thread(target=route, args=(100,), daemon=True).start()
        while experts[0, 0] < 0:
            time.sleep(0.001)
    """
    assert run(script) == "{255}\n"
