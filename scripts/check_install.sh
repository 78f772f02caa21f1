#!/usr/bin/env bash
# Usage: scripts/check_install.sh PYTHON NUMPY [ROUTE ...]
# Example: scripts/check_install.sh python3.10 'numpy==1.26.*' wheel git
#
# Installs the package by each route into a clean environment, and runs the demo from outside the
# checkout. The routes, all by default: source, editable and git take the last commit; sdist and
# wheel take what `make wheel` left in dist/.
set -euo pipefail
if (($# < 2)); then
  sed -n '2,7s/^# \?//p' "$0" >&2
  exit 2
fi
root=$(cd "$(dirname "$0")/.." && pwd)
python=$("$1" -c 'import sys; print(sys.executable)') numpy=$2
shift 2
(($#)) || set -- source editable git sdist wheel

unset PYTHONPATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
venv=$work/venv

install() { "$venv/bin/python" -m pip install --quiet "$numpy" "$@"; }
clone() { git clone --quiet "$root" clone; }

try_route() {
  case $1 in
  source) clone && (cd clone && install .) && rm -rf clone ;;
  editable) clone && (cd clone && install -e .) ;;
  git) install "git+file://$root" ;;
  sdist) install --no-cache-dir "$root"/dist/pypto_go-*.tar.gz ;;
  wheel) PATH=$venv/bin install --only-binary :all: "$root"/dist/pypto_go-*"_$(uname -m).whl" ;;
  *) echo "unknown route: $1" >&2 && return 2 ;;
  esac
}

for route; do
  rm -rf clone "$venv"
  "$python" -m venv "$venv"
  try_route "$route"
  cp "$root/examples/demo.py" .
  PATH=$venv/bin python demo.py # Neither Go nor a compiler is within reach.
  "$venv/bin/python" -c 'import numpy, platform, sys
print(f"ok: {sys.argv[1]}, Python {platform.python_version()}, NumPy {numpy.__version__}")' "$route"
done
