"""Running out of descriptors and threads, and being pinned to a CPU."""

import os
import textwrap

import pytest
from processes import linux_only, run

pytestmark = linux_only

HELPERS = """
def use_up_descriptors():
    files = []
    with contextlib.suppress(OSError):
        while True:
            files.append(os.open(os.devnull, os.O_RDONLY))
    return files

def cap_threads(room):
    # The cap counts all of a user's threads, and does not bind root.
    os.setuid(20_000 + os.getpid() % 40_000)
    return limited(resource.RLIMIT_NPROC, status("Threads") + room)

def work_hard():
    for _ in range(30):
        check(20_000)  # Enough scratch to set a timer.
    for _ in range(20_000):  # Enough messages to start the collector.
        with raises(pypto.ParameterError):
            check(0)

def cpus_of_threads():
    return {int(task): os.sched_getaffinity(int(task)) for task in os.listdir("/proc/self/task")}

def wait_until(condition):
    while not condition():
        time.sleep(0.02)
"""

as_root = pytest.mark.skipif(
    os.name != "posix" or os.geteuid() != 0, reason="needs to become a user with no threads"
)


def run_with_helpers(script, **variables):
    return run(HELPERS + textwrap.dedent(script), **variables)


@pytest.fixture(scope="module")
def cores():
    count = int(run("print(pypto.get_num_threads())"))
    if count < 2:
        pytest.skip("needs two cores")
    return count


@pytest.mark.parametrize("before", ["check()", "pass"], ids=["started", "first-call"])
def test_calls_need_no_descriptor(before):
    run_with_helpers(f"""
        {before}
        with limited(resource.RLIMIT_NOFILE, 64):
            use_up_descriptors()
            work_hard()
            in_child(work_hard)
            assert resource.getrlimit(resource.RLIMIT_NOFILE)[0] == 64
    """)


def test_closing_all_descriptors_harms_neither_go_nor_the_files_that_get_their_numbers(tmp_path):
    script = f"""
        def close_and_reuse():
            pypto.set_num_threads(4)
            check(20_000)  # Leaves a timer running.
            os.closerange(3, 2**20)
            work_hard()
            files = [open(f"{tmp_path}/{{number}}", "w+b", buffering=0) for number in range(16)]
            for file in files:
                file.write(b"mine")
                file.seek(0)
            work_hard()
            time.sleep(1.1)  # Go looks at its cgroup once a second, unless told not to.
            assert [(file.tell(), file.read()) for file in files] == [(0, b"mine")] * 16
            for file in files:
                file.close()
        close_and_reuse()
        in_child(close_and_reuse)
    """
    run_with_helpers(script)


def test_go_does_not_start_without_descriptors_under_the_hard_limit():
    run_with_helpers("""
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
        files = use_up_descriptors()
        for _ in range(3):
            with raises(OSError, "close some files"):
                check()
            os.close(files.pop())
        check()
        use_up_descriptors()
        work_hard()
    """)


@as_root
@pytest.mark.parametrize(
    ("before", "room"), [("check()", 0), ("check()", 3), ("check()", 20), ("", 6), ("", 20)]
)
def test_a_cap_on_threads_gives_fewer_workers(before, room):
    run_with_helpers(f"""
        {before}
        with cap_threads({room}):
            pypto.set_num_threads(64)
            x = np.broadcast_to(np.arange(2**18, dtype=np.float32), (512, 2**18))
            for rows in (8, 32, 128, 512, 512):
                assert (pypto.host.topk(x[:rows], 1).indices == 2**18 - 1).all()
                time.sleep(0.01)
            work_hard()
    """)


@as_root
@pytest.mark.parametrize("threads", [1, 2])
def test_lengthy_calls_at_once_survive_a_cap_on_threads(threads):
    run_with_helpers(f"""
        pypto.set_num_threads({threads})
        check()
        x = np.broadcast_to(np.arange(2**18, dtype=np.float32), (8192, 2**18))
        is_capped, found = threading.Event(), []
        def call():
            is_capped.wait()
            found.append(pypto.host.topk(x, 1).indices.min())
        callers = [threading.Thread(target=call) for _ in range(12)]
        for caller in callers:
            caller.start()
        with cap_threads(0):
            is_capped.set()
            for caller in callers:
                caller.join()
        assert found == [2**18 - 1] * 12
    """)


@as_root
def test_go_does_not_start_without_its_threads():
    run_with_helpers("""
        for room in (0, 1, 5):
            with cap_threads(room), raises(RuntimeError, "ulimit -u"):
                check()
        check()
    """)


@pytest.mark.parametrize("size", [1_040_000, 2_000_000, 6_000_000])
def test_stacks_have_room_for_static_thread_local_storage(size):
    script = """
        pypto.set_num_threads(4)
        work_hard()
        in_child(check)
    """
    run_with_helpers(script, GLIBC_TUNABLES=f"glibc.rtld.optional_static_tls={size}")


def test_idle_workers_give_their_threads_back_and_return():
    run_with_helpers("""
        pypto.set_num_threads(1)
        check()
        before = status("Threads")
        pypto.set_num_threads(64)
        x = np.broadcast_to(np.arange(2**18, dtype=np.float32), (2048, 2**18))
        for _ in range(2):
            pypto.host.topk(x, 1)
            wait_until(lambda: pypto.host.topk(x[:512], 1) and status("Threads") > before + 48)
            wait_until(lambda: status("Threads") < before + 16)
    """)


def test_first_call_from_a_pinned_thread(cores):
    run_with_helpers(f"""
        everywhere, others = os.sched_getaffinity(0), set(cpus_of_threads())
        def pinned():
            os.sched_setaffinity(0, [min(everywhere)])
            assert pypto.get_num_threads() == {cores}
            pypto.set_num_threads(16)
            work_hard()
            assert os.sched_getaffinity(0) == {{min(everywhere)}}
            assert len(cpus_of_threads().keys() - others) > 1
            # A worker keeps off the caller's CPU until it has woken.
            wait_until(lambda: sum(cpus != everywhere for cpus in cpus_of_threads().values()) == 1)
        thread = threading.Thread(target=pinned)
        thread.start()
        thread.join()
    """)


@pytest.mark.parametrize("binding", [{"OMP_PROC_BIND": "true"}, {"OMP_PLACES": "threads"}])
def test_openmp_pins_the_main_thread_and_not_the_engine(binding, cores, torch):
    script = f"""
        everywhere = os.sched_getaffinity(0)
        import torch
        own, others = os.sched_getaffinity(0), set(cpus_of_threads())
        assert own < everywhere
        check()
        assert pypto.get_num_threads() == {cores} and os.sched_getaffinity(0) == own
        ours = [cpus for thread, cpus in cpus_of_threads().items() if thread not in others]
        assert everywhere in ours
    """
    run_with_helpers(script, **binding)


def test_a_pinned_process_stays_pinned():
    script = """
        only, others = {min(os.sched_getaffinity(0))}, set(cpus_of_threads())
        os.sched_setaffinity(0, only)
        check()
        assert pypto.get_num_threads() == 1
        assert all(cpus == only for task, cpus in cpus_of_threads().items() if task not in others)
    """
    run_with_helpers(script, OMP_PROC_BIND="false")


def test_gomaxprocs_lowers_the_default_and_never_raises_it(cores):
    for asked, expected in ((1, 1), (cores + 62, cores)):
        assert int(run("print(pypto.get_num_threads())", GOMAXPROCS=str(asked))) == expected
