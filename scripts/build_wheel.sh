#!/usr/bin/env bash
# Usage: scripts/build_wheel.sh VENV [MACHINE ...]
# Writes the sdist, and manylinux wheels built from it, to dist/. The tools go into VENV.
# The machines, both by default, are x86_64 and aarch64.
set -euo pipefail
cd "$(dirname "$0")/.."
if [[ $(uname -s) != Linux ]]; then
  echo "A manylinux wheel is built on Linux; for this system, run: pip wheel --no-deps ." >&2
  exit 1
fi

[[ -x $1/bin/pip ]] || "${PYTHON:-python3}" -m venv "$1"
PATH=$(cd "$1/bin" && pwd):$PATH
python -m pip install --quiet build 'auditwheel>=6.8' wheel ziglang==0.15.2
shift
(($#)) || set -- x86_64 aarch64

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export TMPDIR=$work
# The system's compiler would bind to the system's glibc. Zig's links against an old one.
zig=$(python -c 'import ziglang; print(ziglang.__path__[0])')/zig

python -m build --quiet --sdist --outdir "$work" .
for machine; do
  # Debian's pyconfig.h includes one for the machine. For the stable ABI, this machine's will do.
  mkdir -p "$work/include"
  ln -s "/usr/include/$(uname -m)-linux-gnu" "$work/include/$machine-linux-gnu"
  _PYTHON_HOST_PLATFORM=linux-$machine C_INCLUDE_PATH=$work/include \
    CC="'$zig' cc -target $machine-linux-gnu.2.17" \
    python -m pip wheel --quiet --no-deps --no-cache-dir --wheel-dir "$work" "$work"/*.tar.gz
  # auditwheel repairs only for its own machine, but it can judge for any.
  verdict=$(auditwheel show "$work"/*"-linux_$machine.whl")
  grep -Eq "manylinux_2_(5|12|17)_$machine" <<<"$verdict" || { echo "$verdict" >&2 && exit 1; }
  wheel=$(wheel tags --remove --platform-tag "manylinux_2_17_$machine.manylinux2014_$machine" \
    "$work"/*"-linux_$machine.whl")
  python scripts/check_wheel.py "$work/$wheel" "$work"
done

mkdir -p dist
rm -f dist/pypto_go-*
mv "$work"/*.tar.gz "$work"/*.whl dist/
ls dist/pypto_go-*
