"""The loader, and the wrappers that the build puts around Go functions."""

import os
import shutil
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import processes
import pytest
from processes import linux_only

from pypto._core import library

ROOT = Path(__file__).resolve().parents[2]

PRELUDE = """
from pypto._core import library, native, system
from pypto._core.native import go, inherited_runtime

def refuse(name):
    raise OSError

def libraries(name):
    with open("/proc/self/maps") as maps:
        return len({line.split()[4] for line in maps if name in line})
"""


def run(script, *args):
    """Run a script in a new interpreter, where nothing has loaded the extension yet."""
    processes.run(PRELUDE + textwrap.dedent(script), *args)


def build_step(script, *args, **env):
    command = [sys.executable, "-c", script, *map(str, args)]
    environ = {**os.environ, **env}
    return subprocess.run(command, cwd=ROOT, env=environ, capture_output=True, text=True)


BUILD_PROBE = """
import pathlib, sys
from bindings.extension.build import build
build(pathlib.Path(sys.argv[1]), "tests/testdata/probe")
"""


@pytest.fixture(scope="module")
def probe_path(tmp_path_factory):
    """A second extension, built by the same steps from tests/testdata/probe."""
    if shutil.which("go") is None:
        pytest.skip("needs Go")
    path = tmp_path_factory.mktemp("probe") / "probe.so"
    done = build_step(BUILD_PROBE, path)
    assert done.returncode == 0, done.stderr
    return str(path)


@pytest.fixture(scope="module")
def probe(probe_path):
    return library.open_extension(probe_path)


@linux_only
def test_go_starts_on_first_use_and_only_once():
    run("""
        assert not hasattr(go, "__wrapped__")
        assert libraries("/_engine.") == 0
        barrier, found = threading.Barrier(16), []
        def use():
            barrier.wait()
            found.append(go.NumThreads)
        threads = [threading.Thread(target=use) for _ in range(16)]
        for thread in threads: thread.start()
        for thread in threads: thread.join()
        assert found == [vars(go)["NumThreads"]] * 16
        assert libraries("/_engine.") == 1 and not inherited_runtime()
    """)


@linux_only
def test_child_of_a_parent_that_only_imported_needs_no_copy():
    run("""
        def child():
            assert go.NumThreads() >= 1
            assert not inherited_runtime() and libraries("pypto-engine") == 0
        in_child(child)
    """)


@linux_only
@pytest.mark.parametrize(
    ("obstacle", "copy_name"),
    [("", "memfd:pypto-engine"), ("system.memory_file = refuse", ".so (deleted)")],
    ids=["memory", "temporary-file"],
)
def test_each_generation_gets_its_own_runtime(obstacle, copy_name, tmp_path):
    run(f"""
        {obstacle}
        os.environ["TMPDIR"] = {str(tmp_path)!r}
        expected = go.NumThreads()
        def descend(generation):
            assert inherited_runtime() and go.NumThreads() == 1
            assert libraries({copy_name!r}) == generation
            files = [os.path.realpath(entry) for entry in os.scandir("/proc/self/fd")]
            assert not [file for file in files if {copy_name!r} in file]
            if generation < 4:
                in_child(lambda: descend(generation + 1))
        in_child(lambda: descend(1))
        assert go.NumThreads() == expected and not inherited_runtime()
    """)
    assert not list(tmp_path.iterdir())


def test_grandchild_of_a_child_that_never_called():
    run("""
        go.NumThreads()
        def grandchild():
            assert inherited_runtime() and go.NumThreads() >= 1
        in_child(lambda: in_child(grandchild))
    """)


def test_fork_from_a_thread_while_another_is_inside_go(probe_path):
    script = """
        native._library = library.Library(sys.argv[1])
        def keep_calling():
            while True:
                go.Sleep(0)
        threading.Thread(target=keep_calling, daemon=True).start()
        def fork_often():
            for _ in range(20):
                go.Sleep(0)
                in_child(lambda: go.Sleep(1))
        forker = threading.Thread(target=lambda: finished.append(fork_often()))
        finished = []
        forker.start()
        forker.join()
        assert finished
    """
    run(script, probe_path)


def test_fork_while_another_thread_is_loading():
    run("""
        open_library, loading = library.open_extension, threading.Event()
        def stall(path):
            open_library(path)
            library.open_extension = open_library
            loading.set()
            threading.Event().wait()
        library.open_extension = stall
        threading.Thread(target=lambda: go.NumThreads, daemon=True).start()
        loading.wait()
        def child():
            assert inherited_runtime() and go.NumThreads() >= 1
        in_child(child)
    """)


def test_load_cut_short_by_ctrl_c_is_repeated_to_the_same_effect():
    run("""
        configure, counts = native._configure, []
        def interrupted(engine):
            configure(engine)
            counts.append(engine.NumThreads())
            raise KeyboardInterrupt
        native._configure = interrupted
        with raises(KeyboardInterrupt):
            check()
        native._configure = configure
        check()
        assert [go.NumThreads()] == counts
    """)


def test_function_kept_across_a_fork_refuses_to_run():
    run("""
        kept = go.NumThreads
        def child():
            with raises(RuntimeError, "forked from"):
                kept()
        in_child(child)
    """)


def test_child_that_cannot_copy_says_what_to_do():
    run("""
        import tempfile
        go.NumThreads()
        system.memory_file = refuse
        tempfile.tempdir = os.devnull
        def child():
            with raises(ImportError, "set TMPDIR"):
                go.NumThreads()
        in_child(child)
    """)


@pytest.mark.parametrize("order", ["engine, probe", "probe, engine"])
def test_second_go_runtime_in_the_process(order, probe_path):
    script = f"""
        sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL)
        engine = lambda: go.NumThreads
        probe = lambda: library.open_extension(sys.argv[1]).Sleep
        functions = {{load: load() for load in ({order})}}
        for _ in range(50):
            assert functions[engine]() >= 1 and functions[probe](0) is None
    """
    run(script, probe_path)


def test_arguments_and_results_cross_unchanged(probe):
    for n in (0, -1, 2**32, 2**63 - 1, -(2**63), np.int64(7)):
        assert probe.Int(n) == n
    assert probe.Not(False) is True and probe.Not(np.True_) is False
    assert probe.String("") == "" and probe.CheckedString(False, "é 100%s") == "é 100%s"
    assert probe.CheckedInt(False, "abc") == 3
    assert probe.Wide(*range(10), True, False) is None


@pytest.mark.parametrize(
    ("name", "args", "error"),
    [
        ("Int", (2**63,), OverflowError),
        ("Int", (-(2**63) - 1,), OverflowError),
        ("Int", (1.0,), TypeError),
        ("Int", (), TypeError),
        ("Int", (1, 2), TypeError),
        ("Not", (np.zeros(2),), ValueError),
        ("String", (b"bytes",), TypeError),
        ("String", ("a\0b",), ValueError),
        ("String", ("\udc80",), UnicodeEncodeError),
    ],
)
def test_bad_arguments_are_refused(probe, name, args, error):
    with pytest.raises(error):
        getattr(probe, name)(*args)


def test_each_thread_gets_its_own_errors(probe):
    def fail_often(thread):
        for i in range(100):
            for function in (probe.Check, probe.CheckedInt, probe.CheckedString):
                message = f"é %s {thread} {i}"
                with pytest.raises(RuntimeError) as caught:
                    function(True, message)
                assert caught.value.args == (message,)
                function(False, message)

    with ThreadPoolExecutor(32) as pool:
        list(pool.map(fail_often, range(32)))


@linux_only
def test_memory_is_flat(probe_path):
    script = """
        probe = library.open_extension(sys.argv[1])
        def resident_after(rounds):
            for _ in range(rounds):
                for function in (probe.Check, probe.CheckedInt, probe.CheckedString):
                    function(False, "some text")
                    try:
                        function(True, "some text")
                    except RuntimeError:
                        pass
            with open("/proc/self/statm") as statm:
                return int(statm.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        before = resident_after(150_000)
        # The smallest leak, 32 bytes on one of the six paths, would come to 9.6 MB.
        assert resident_after(300_000) - before < 4e6
    """
    run(script, probe_path)


@linux_only
def test_missing_tools_are_named(tmp_path):
    def complaint(**env):
        return build_step(BUILD_PROBE, tmp_path / "probe.so", **env).stderr.splitlines()[-1]

    assert "install gcc or clang" in complaint(CC="no-such-compiler")
    assert "or newer: install it" in complaint(PATH=str(tmp_path))
    old_go = tmp_path / "go"
    old_go.write_text(f"#!{shutil.which('sh')}\necho go version go1.19.8 linux/amd64\n")
    old_go.chmod(0o755)
    assert "this is Go 1.19: install it" in complaint(PATH=str(tmp_path))


def test_build_fails_when_a_patch_no_longer_fits():
    changed = "//export p_F\nfunc p_F() C.longlong {\n\treturn C.longlong(p.F())\n}\n"
    script = "import sys, bindings.extension.stubs as stubs; stubs.read_stubs(sys.argv[1], 'p')"
    assert "no longer fits gopy's stub of F" in build_step(script, changed).stderr
