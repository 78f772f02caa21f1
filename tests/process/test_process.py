"""What the package leaves alone in its process: state, signals, and other Go runtimes."""

import subprocess

import pytest
from processes import TESTS, linux_only, python, run

STATE = """
import ctypes, locale, os, resource, signal, struct, sys, threading, warnings
import ml_dtypes, numpy as np

def state(tiny=5e-324, half_ulp=2.0**-53):
    # Flushing subnormals and each rounding mode would change one of these.
    sums = struct.pack("4d", tiny * 3, 1 + half_ulp, 1 + 1.5 * half_ulp, -1 - half_ulp)
    return {
        "folder": os.getcwd(), "environment": dict(os.environ), "path": list(sys.path),
        "floats": sums, "numpy": (np.geterr(), np.get_printoptions()),
        "handlers": [signal.getsignal(number) for number in sorted(signal.valid_signals())],
        "mask": signal.pthread_sigmask(signal.SIG_BLOCK, []),
        "files": resource.getrlimit(resource.RLIMIT_NOFILE),
        "warnings": list(warnings.filters), "locale": locale.setlocale(locale.LC_ALL),
        "dlopen": sys.getdlopenflags(), "threads": threading.active_count(),
    }

def assert_unchanged():
    changed = {name: value for name, value in state().items() if value != before[name]}
    assert not changed, changed

def kernel_state():
    with open("/proc/self/status") as status:
        return [line for line in status if line.startswith(("SigIgn", "SigCgt", "Threads"))]

# A Go program raises this limit as it starts.
resource.setrlimit(resource.RLIMIT_NOFILE, (256, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
signal.signal(signal.SIGTERM, lambda *_: None)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGHUP])
before, kernel_before = state(), kernel_state()
import pypto
assert_unchanged()
assert kernel_state() == kernel_before
pypto.topk(np.ones((64, 20_000), np.float32), 8)
pypto.host.topk([1, 2], 1)
assert_unchanged()
print(*{"torch", "dask"} & set(sys.modules))
"""


@linux_only
def test_import_and_first_calls_change_nothing():
    assert python("-c", STATE) == "\n"


@pytest.mark.parametrize(
    ("name", "fatal", "harmless"),
    [
        ("GOMEMLIMIT", "4G", "4GiB"),
        ("GOMEMLIMIT", "1.5GiB", "off"),
        ("GOMEMLIMIT", "8388608TiB", "8388607TiB"),
        ("GODEBUG", "madvdontneed=1,cgocheck=2", "cgocheck=1,unknown"),
        ("GOMAXPROCS", "2000000000", "many"),
    ],
)
def test_a_go_variable_that_would_abort_is_an_error_until_it_is_mended(name, fatal, harmless):
    for mend in (f"os.environ[{name!r}] = {harmless!r}", f"del os.environ[{name!r}]"):
        script = f"""
            os.environ["A_NEW_NAME"] = "moves the environment away from where Go reads it"
            with raises(pypto.ParameterError, "{name}={fatal!r}"):
                check()
            {mend}
            check()
        """
        run(script, **{name: fatal})


def test_signals_reach_python_as_before():
    run("""
        caught = []
        def listen(*numbers):
            for number in numbers:
                signal.signal(number, lambda number, _: caught.append(number))
        def try_signals():
            listen(signal.SIGTERM, signal.SIGUSR1)
            pypto.set_num_threads(4)
            in_background(check)
            listen(signal.SIGHUP, signal.SIGPROF)
            for number in [signal.SIGTERM, signal.SIGUSR1, signal.SIGHUP, signal.SIGPROF] * 10:
                os.kill(os.getpid(), number)
                check()
                while not caught:
                    time.sleep(0.001)
                assert caught.pop() == number
            reader, writer = os.pipe()
            os.close(reader)
            with raises(BrokenPipeError):
                os.write(writer, b"x")
        try_signals()
        in_child(try_signals)
    """)


@pytest.mark.parametrize("threads", [1, 4])
def test_ctrl_c_ends_a_batched_call_and_the_next_one_works(threads):
    # Left alone, each of these calls would outlast the test's time-out.
    run(f"""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        pypto.set_num_threads({threads})
        x = endless()
        for call in (
            lambda: pypto.host.topk(x, 1),
            lambda: pypto.host.topk(x[:, ::2].T, 1, dim=0, lengths=np.full(len(x), 2**21)),
        ):
            with raises(KeyboardInterrupt):
                threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
                call()
            check()
    """)


def test_no_error_of_a_signal_handler_is_taken_for_a_refusal():
    run("""
        def interrupt(*_):
            raise kind("from the handler")
        def repeat(function):
            while True:
                function(np.zeros((1, 8), np.float32), 1)
        check()
        signal.signal(signal.SIGALRM, interrupt)
        for kind in (RuntimeError, ValueError, TypeError, KeyError, MemoryError):
            with raises(kind, "from the handler"):
                signal.setitimer(signal.ITIMER_REAL, 0.02)
                pypto.host.topk(endless(), 1)
            for function in (pypto.topk, pypto.host.topk) * 20:
                with raises(kind, "from the handler"):
                    signal.setitimer(signal.ITIMER_REAL, 0.001)
                    repeat(function)
    """)


def test_subnormals_keep_their_order_when_torch_flushes_them(torch):
    run("""
        import torch
        order = np.random.default_rng(0).permutation(2**18).reshape(4, -1)
        expected = np.argsort(-order)
        flushing = torch.set_flush_denormal(True)  # Before Go starts, so its threads inherit it.
        pypto.set_num_threads(4)
        for bits, dtype in ((np.int32, np.float32), (np.int64, np.float64)):
            x = order.astype(bits).view(dtype)
            for k in (1, 30, 1000, 2**16):
                values, indices = pypto.host.topk(x, k)
                assert np.array_equal(indices, expected[:, :k])
                assert np.array_equal(values.view(bits), np.take_along_axis(order, indices, 1))
            assert (x * 1).view(bits).any() != flushing
    """)


@linux_only
@pytest.mark.parametrize("threads", [1, 4])
def test_the_callers_rounding_mode_changes_no_result(threads):
    script = f"""
        import ctypes, platform
        libm = ctypes.CDLL("libm.so.6")
        mode = int(sys.argv[1]) * (0xC00 if platform.machine() == "x86_64" else 0xC00000)
        x = np.random.default_rng(0).standard_normal((4096, 256), np.float32)
        assert libm.fesetround(mode) == 0  # Towards zero, before Go starts its threads.
        pypto.set_num_threads({threads})
        for _ in range(3):
            print(hash(pypto.host.route(x, 8)[0].tobytes()))
        assert libm.fegetround() == mode
    """
    assert run(script, 1, PYTHONHASHSEED="0") == run(script, 0, PYTHONHASHSEED="0")


@pytest.fixture(scope="module")
def neighbour(tmp_path_factory):
    library = tmp_path_factory.mktemp("neighbour") / "neighbour.so"
    build = ["go", "build", "-buildmode=c-shared", "-buildvcs=false", "-trimpath", "-o", library]
    subprocess.run([*build, "./testdata/neighbour"], cwd=TESTS, check=True)
    return library


@linux_only
@pytest.mark.parametrize("mode", ["RTLD_LOCAL", "RTLD_GLOBAL"])
@pytest.mark.parametrize("first", ["ours", "theirs"])
def test_a_plain_go_library_in_the_same_process(first, mode, neighbour, tmp_path):
    script = f"""
        import ctypes
        if {first == "ours"}:
            check()
        theirs = ctypes.CDLL(sys.argv[1], os.{mode})
        pypto.set_num_threads(4)
        def both():
            assert theirs.Sum(10_000) == 49_995_000
            check()
        in_background(both)
        for _ in range(30):
            both()
        # A fault must find the right runtime's handler.
        gone = np.memmap(sys.argv[2], np.float32, "w+", shape=(64, 2**14))
        os.truncate(sys.argv[2], 0)
        with raises(pypto.PyptoError, "mapped file"):
            pypto.topk(gone, 1)
        in_child(check)
    """
    run(script, neighbour, tmp_path / "data")
