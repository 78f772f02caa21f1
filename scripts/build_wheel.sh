#!/usr/bin/env bash
# Usage: scripts/build_wheel.sh VENV
# Writes the sdist, and a manylinux wheel built from it, to dist/. The tools go into VENV.
set -euo pipefail
cd "$(dirname "$0")/.."
if [[ $(uname -s) != Linux ]]; then
  echo "A manylinux wheel is built on Linux; for this system, run: pip wheel --no-deps ." >&2
  exit 1
fi

[[ -x $1/bin/pip ]] || "${PYTHON:-python3}" -m venv "$1"
PATH=$(cd "$1/bin" && pwd):$PATH
python -m pip install --quiet build auditwheel patchelf ziglang==0.15.2

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
machine=$(uname -m)
# The system's compiler would bind to the system's glibc. Zig's links against an old one.
zig=$(python -c 'import ziglang; print(ziglang.__path__[0])')/zig
CC="'$zig' cc -target $machine-linux-gnu.2.17" TMPDIR=$work python -m build --quiet --outdir "$work" .
auditwheel repair --plat "manylinux_2_17_$machine" --only-plat --wheel-dir "$work/repaired" "$work"/*.whl
python scripts/check_wheel.py "$work"/repaired/*.whl "$work"

mkdir -p dist
rm -f dist/pypto_go-*
mv "$work"/*.tar.gz "$work"/repaired/*.whl dist/
ls dist/pypto_go-*
