"""The whole jobs under Ctrl-C, fork and a cap on memory, and inside other programs."""

import pytest
from processes import linux_only, run

import pypto

JOBS = """
host = pypto.host
def stream(x, best=None):
    best = best or host.RunningTopK(3)
    best.update(x)
    return best.result()
JOBS = [
    lambda x: host.sample(x, top_p=0.9, uniform=0.5),
    lambda x: host.route(x, 3, groups=4, keep_groups=2),
    lambda x: host.segment_topk(x[0], [0, 5, x.shape[1]], 3),
    stream,
    lambda x: host.topk_mask(x[:2**12], x.shape[1] // 2),
    lambda x: host.kthvalue(x, x.shape[1] // 2),
    lambda x: host.group_topk(x[0], np.broadcast_to(0, x.shape[1]), 3, count=1),
]
x = np.random.default_rng(0).random((16, 2**16), np.float32)
wanted = [job(x) for job in JOBS]
def check_jobs():
    np.testing.assert_equal([job(x) for job in JOBS], wanted)
"""


@pytest.mark.parametrize("threads", [1, 4])
def test_ctrl_c_ends_each_job_and_the_next_one_works(threads):
    run(f"""{JOBS}
signal.signal(signal.SIGINT, signal.default_int_handler)
pypto.set_num_threads({threads})
one_long_row = np.broadcast_to(np.float32(0), (1, 2**44))
wide = np.broadcast_to(x[0], (2**24, 2**16))
inputs = [endless()[:2**19]] * 2 + [one_long_row] * 2 + [wide, wide, one_long_row]
for job, data in zip(JOBS, inputs):
    with raises(KeyboardInterrupt):
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        job(data)
        while job is JOBS[4]:  # A mask must fit in memory, so it may be done before the signal.
            job(data)
check_jobs()
""")


def test_an_accumulator_with_a_large_k_survives_ctrl_c_at_any_moment():
    run("""
signal.signal(signal.SIGALRM, signal.default_int_handler)
x, k = np.random.default_rng(0).random((1, 2**23), np.float32), 2**21
best = pypto.host.RunningTopK(k)
for start in range(3 * k, -1, -k):
    for patience in 0.001, 0.03, 0.06, 0.1, 0:
        try:
            signal.setitimer(signal.ITIMER_REAL, patience)
            best.update(x[:, start : start + k], start)
            signal.setitimer(signal.ITIMER_REAL, 0)
            break
        except KeyboardInterrupt:
            pass
np.testing.assert_equal(best.result(), pypto.host.topk(x, k))
""")


def test_a_forked_child_runs_the_jobs_and_goes_on_with_an_accumulator():
    run(f"""{JOBS}
best = host.RunningTopK(3)
best.update(x[:, :1000])
in_background(check_jobs)
def child():
    check_jobs()
    np.testing.assert_equal(stream(x[:, 1000:], best), wanted[3])
in_child(child)
child()
""")


def test_an_accumulator_in_the_middle_of_a_block_is_refused_to_a_handler_and_a_child():
    run(f"""{JOBS}
best = host.RunningTopK(3)
best.update(x[:1])
def is_refused():
    with raises(pypto.PyptoError, "in the middle"):
        best.result()
def interrupt():
    while not best._state._is_stepping:
        time.sleep(0.01)
    in_child(is_refused)
    os.kill(os.getpid(), signal.SIGINT)
def handler(*_):
    is_refused()
    raise KeyboardInterrupt
signal.signal(signal.SIGINT, handler)
threading.Thread(target=interrupt).start()
with raises(KeyboardInterrupt):
    best.update(np.broadcast_to(np.float32(0), (1, 2**44)))
np.testing.assert_equal(best.result().indices, wanted[3].indices[:1])
""")


@linux_only
def test_scratch_follows_the_row_and_running_out_is_an_error():
    run(f"""{JOBS}
pypto.set_num_threads(1)
with capped(200):
    for job in JOBS[:4] + JOBS[5:]:  # A mask's result itself grows with the rows.
        job(np.broadcast_to(x[0], (1000, 2**16)))
    for job in JOBS[:2]:
        with raises(MemoryError):
            job(np.broadcast_to(np.float32(0), (1, 2**30)))
check_jobs()
""")


@linux_only
def test_an_accumulator_outlives_a_result_that_does_not_fit():
    run("""
        pypto.set_num_threads(1)
        best = pypto.host.RunningTopK(2**22)
        best.update(np.float32([[1, 3, 2]] * 2))
        with capped(16), raises(MemoryError):
            best.result()
        assert best.result().indices[:, :4].tolist() == [[1, 2, 0, -1]] * 2
    """)


def test_torch_compile_runs_the_other_jobs_between_its_graphs(torch):
    def program(x):
        best = pypto.host.RunningTopK(2, exclude=([0], [1]))
        best.update(x + 1)
        drawn = pypto.host.sample(x * 2, top_p=0.8, uniform=0.5)
        return *best.result(), *drawn, *pypto.host.segment_topk(x[0] - 1, [0, 3, 9], 2)

    x = torch.randn(3, 9)
    torch.testing.assert_close(torch.compile(program, backend="eager")(x), program(x))
