"""The package is upgraded or removed under a running process."""

import shutil
import textwrap
from pathlib import Path

import pytest
from processes import TESTS, run

import pypto

PRELUDE = """
engine, = Path(pypto.__file__).parent.glob("_engine*.so")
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
    return lambda script: run(
        guard + PRELUDE + textwrap.dedent(script), PYTHONPATH=f"{tmp_path}:{TESTS}"
    )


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
