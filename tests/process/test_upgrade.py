"""The package is upgraded or removed under a running process."""

import os
import shutil
import textwrap
from pathlib import Path

import pytest
from processes import environment, run

import pypto

PRELUDE = """
engine, = Path(pypto.__file__).parent.glob("_engine.*")
def delete():
    engine.unlink()
def replace():
    delete()
    engine.write_text("another release")
"""


@pytest.fixture
def run_on_a_copy(tmp_path):
    shutil.copytree(Path(pypto.__file__).parent, tmp_path / "pypto")
    guard = f"assert pypto.__file__.startswith({str(tmp_path)!r})"
    path = f"{tmp_path}{os.pathsep}{environment()['PYTHONPATH']}"
    return lambda script: run(guard + PRELUDE + textwrap.dedent(script), PYTHONPATH=path)


@pytest.mark.parametrize("change", ["delete()", "replace()"])
@pytest.mark.parametrize("before", ["check()", ""], ids=["started", "imported"])
def test_the_engine_is_the_one_that_was_imported(before, change, run_on_a_copy):
    run_on_a_copy(f"""
        {before}
        {change}
        def child():
            check()
            in_child(check)
        in_child(child)
        child()
    """)


@pytest.mark.skipif(os.name != "nt", reason="only Windows locks an open file")
def test_an_import_alone_does_not_block_an_upgrade(run_on_a_copy):
    run_on_a_copy("""
        replace()
        with raises(ImportError, "restart Python"):
            check()
    """)


def test_a_child_that_closes_its_descriptors_needs_the_same_file(run_on_a_copy):
    run_on_a_copy("""
        def daemon():
            os.closerange(3, 1000)
            others = [os.open(os.devnull, os.O_RDONLY) for _ in range(20)]
            check()
        def refused():
            with raises(ImportError, "restart Python"):
                daemon()
        check()
        in_child(daemon)
        replace()
        in_child(refused)
    """)
