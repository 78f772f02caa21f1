#!/usr/bin/env bash
# Usage: scripts/test_free_threaded.sh [PYTEST ARGUMENT ...]
#
# Runs the demo and pytest with the GIL off, on the free-threaded wheel that `make wheel` left in
# dist/. The environment is free-threaded-tests in the cache.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh
wheel=$(echo dist/free-threaded/pypto_go-*.whl)
[[ -f $wheel ]] || fail "There is no such wheel in dist/: run make wheel ARGS=free-threaded."
fetch_free_threaded_python

unset PYTHONPATH PYTHON_GIL PYPTO_REQUIRE_EXTRAS
python=$cache/free-threaded-tests/bin/python
[[ -x $python ]] || "$free_threaded" -m venv "$cache/free-threaded-tests"
"$python" -m pip install --quiet --force-reinstall --no-deps "$wheel"
"$python" -m pip install --quiet "${wheel}[test]"

"$python" -c 'import pypto, sys
pypto.show_config()
assert not sys._is_gil_enabled()'
"$python" examples/demo.py
"$python" -m pytest -p no:cacheprovider --ignore tests/tooling -rfE "$@"
