"""Running out of memory, losing it, leaking it, and the largest inputs."""

import gc
import weakref

import numpy as np
import pytest
from processes import linux_only, run, soak

import pypto

RADIX = pypto.TopKAlgo.RADIX_SELECT


@linux_only
def test_outputs_too_large_raise_memory_error():
    run("""
        x = np.broadcast_to(np.float32(0), (2**10, 2**20))
        check()
        with capped(256):
            for call in (pypto.topk, pypto.host.topk, lambda x, k: pypto.explain(x, k).run()):
                with raises(MemoryError):
                    call(x, 2**20)
                check()
            with raises(MemoryError):
                pypto.Tensor([2**30])
    """)


@linux_only
@pytest.mark.parametrize("threads", [1, 4])
def test_scratch_too_large_raises_memory_error(threads):
    run(f"""
        pypto.set_num_threads({threads})
        x = np.arange(2**24, dtype=np.float32).reshape(4, -1)
        out = np.empty((4, 2**20), np.float32), np.empty((4, 2**20), np.int64)
        plan = pypto.explain(x, 1)
        with capped(1):  # A partition needs only a few megabytes, and how many is up to its sample.
            with raises(MemoryError, "scratch"):
                pypto.host.topk(x, 2**20, out=out)
            with raises(MemoryError, "scratch"):
                plan.run()
        pypto.host.topk(x, 2**20, out=out)
        assert (out[1] == np.arange(2**22)[: -2**20 - 1 : -1]).all()
    """)


@linux_only
@pytest.mark.parametrize("room", [0, 2, 12])
@pytest.mark.parametrize("limit", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_go_survives_when_no_room_is_left_for_its_threads_and_heap(limit, room):
    run(f"""
        pypto.set_num_threads(16)
        x, refusals = np.ones((64, 20_000), np.float32), 0
        with capped({room}, resource.{limit}):
            for i in range(20_000):  # Enough messages to start the collector.
                try:
                    pypto.topk(x, 8, dim=0 if i % 200 else 1)
                except pypto.ParameterError:
                    refusals += 1
                except MemoryError:
                    pass
        assert refusals > 10_000
        check()
    """)


@linux_only
@pytest.mark.parametrize(
    ("limit", "too_little", "enough"),
    [("RLIMIT_AS", (8, 700, 1500), 1540), ("RLIMIT_DATA", (2, 20, 100), 116)],
)
@pytest.mark.parametrize("storage", [512, 4_000_000])
def test_go_does_not_start_without_its_memory(limit, too_little, enough, storage):
    script = f"""
        def start():
            for room in {too_little}:
                with capped(room, resource.{limit}), raises(MemoryError, "{limit}"):
                    check()
            with capped({enough}, resource.{limit}):
                pypto.get_num_threads()
            check()
        start()
        in_child(start)
    """
    run(script, GLIBC_TUNABLES=f"glibc.rtld.optional_static_tls={storage}")


def test_a_memory_map_is_read_and_written_in_place_and_let_go(tmp_path):
    x, values = (np.memmap(tmp_path / name, np.float32, "w+", shape=(8, 2**16)) for name in "xv")
    x[:] = np.arange(2**16)
    pypto.host.topk(x, 2**16, out=(values, np.empty(x.shape, np.int64)))
    assert np.array_equal(values, x[:, ::-1])
    maps = [weakref.ref(x.base), weakref.ref(values.base)]
    del x, values
    assert [held() for held in maps] == [None, None]  # Or Windows could not delete the files.


@linux_only
def test_truncated_memmap_is_an_error(tmp_path):
    script = """
        x = np.memmap(sys.argv[1], np.float32, "w+", shape=(64, 2**16))
        os.truncate(sys.argv[1], x.nbytes // 2)
        calls = [
            lambda: pypto.topk(x, 4),
            lambda: pypto.topk(x.reshape(-1), 300),
            lambda: pypto.topk(x.reshape(-1), 2**21),
            lambda: pypto.topk(x[31:].reshape(-1, 32), 4),
            lambda: pypto.explain(x[31:], 4).run(),
            lambda: pypto.host.topk(x.T, 4),
            lambda: pypto.host.topk(np.ones((2, 2**16), "f"), 2**16, out=(x[31:33], indices)),
        ]
        indices = np.empty((2, 2**16), np.int64)
        def lose_memory():
            for threads in (1, 4):
                pypto.set_num_threads(threads)
                for call in calls:
                    with raises(pypto.PyptoError, "a mapped file must keep its size"):
                        call()
                    check()
        lose_memory()
        in_child(lose_memory)
    """
    run(script, tmp_path / "data", PYTHONFAULTHANDLER="1")


@linux_only
def test_memory_is_flat_over_results_errors_and_plans():
    assert "over 40,000 calls" in soak("memory", 40_000)


@pytest.mark.parametrize("export", [pypto.Tensor.numpy, np.asarray, np.from_dlpack, "torch"])
def test_result_outlives_its_tensor(export, request):
    if export == "torch":
        request.getfixturevalue("torch")
        export = pypto.Tensor.torch
    x = np.arange(1000, dtype=np.float32)
    values = pypto.topk(x, 500).values
    tensor, buffer = weakref.ref(values), weakref.ref(values.numpy().base)
    kept = export(values)
    del values
    gc.collect()
    pypto.topk(-x, 500)  # Would take over a freed buffer.
    assert tensor() is None and buffer() is not None
    assert kept.tolist() == x[:499:-1].tolist()
    del kept
    assert buffer() is None


def test_input_lives_as_long_as_a_plan_and_no_longer():
    x = np.arange(1000, dtype=np.float32)
    alive, plan = weakref.ref(x), pypto.explain(x, 2)
    results = [pypto.topk(x, 2), pypto.host.topk(x, 2)]
    del x
    assert alive() is not None
    results.append(plan.run())
    del plan
    assert alive() is None
    assert [result.indices.tolist() for result in results] == [[999, 998]] * 3


def test_int8_at_the_limit():
    limit = 2**31 - 1
    x = np.zeros(limit + 1, np.int8)  # Untouched pages take no memory.
    x[[limit - 1, 2**30, 5, limit]] = 9, 7, 7, 100
    values, indices = pypto.topk(x[:limit], 5, algo=RADIX)
    assert values.tolist() == [9, 7, 7, 0, 0] and indices.tolist() == [limit - 1, 5, 2**30, 0, 1]
    assert pypto.host.topk(x, 2, index_dtype="int32").indices.tolist() == [limit, limit - 1]


@linux_only
def test_one_element_more_is_refused_before_anything_is_read_or_made():
    run("""
        import mmap
        unreadable = np.frombuffer(mmap.mmap(-1, 2**31, mmap.MAP_PRIVATE, prot=0), np.int8)
        check()
        with capped(64):
            for k in (1, 2**31):
                with raises(pypto.ParameterError, "at most 2,147,483,647 elements"):
                    pypto.topk(unreadable, k, algo=pypto.TopKAlgo.RADIX_SELECT)
    """)
