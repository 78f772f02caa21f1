"""The `pypto_settings` fixture, in a pytest of its own."""

import sys

from processes import output_of


def run_pytest(folder, tests, *options):
    (folder / "test_it.py").write_text(tests)
    (folder / "pytest.ini").write_text("[pytest]")
    script = "import os, pytest, sys; os.environ['PYTEST_DISABLE_PLUGIN_AUTOLOAD'] = '1'; "
    script += "sys.exit(pytest.main(sys.argv[1:]))"
    return output_of(sys.executable, "-c", script, "-p", "pytest_pypto", *options, folder=folder)


def test_settings_return_to_what_they_were_before_each_test(tmp_path):
    tests = """
import pypto
pypto.set_vec_tile_shapes(2, 64)
def test_leak():
    pypto.set_vec_tile_shapes(1)
    pypto.platform.npuarch, pypto.platform.strict = "A2", False
def test_clean():
    assert pypto.get_vec_tile_shapes() == [2, 64]
    assert pypto.platform.strict and pypto.platform.npuarch == "DAV_3510"
"""
    assert "2 passed" in run_pytest(tmp_path, tests, "-o", "usefixtures=pypto_settings")


def test_the_plugin_imports_nothing_into_other_projects(tmp_path):
    tests = "import sys\ndef test_it(): assert not {'pypto', 'numpy'} & set(sys.modules)"
    assert "1 passed" in run_pytest(tmp_path, tests)
