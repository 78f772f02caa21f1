#!/usr/bin/env bash
# Usage: scripts/build_wheel.sh VENV [TARGET ...]
# Writes the sdist, and wheels built from it, to dist/. Python's tools go into VENV.
# The targets are x86_64, aarch64, windows and free-threaded. The last two need micromamba. By
# default it builds all that it can.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh
[[ $(uname -s) == Linux ]] ||
  fail "The wheels are built on Linux; for this system, run: pip wheel --no-deps ."

[[ -x $1/bin/pip ]] || "${PYTHON:-python3}" -m venv "$1"
PATH=$(cd "$1/bin" && pwd):$PATH PYTHON=python
python -m pip install --quiet build 'auditwheel>=6.8' pefile wheel 'setuptools>=70.1' 'numpy>=2'
shift
if (($# == 0)); then
  set -- x86_64 aarch64 windows free-threaded
  (require_micromamba) || { echo "Building only the other wheels." >&2 && set -- x86_64 aarch64; }
fi
fetch_zig

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export TMPDIR=$work
mkdir -p "$work/dist" "$work/include"

# compile PYTHON COMPILER [PIP ARGUMENT ...]
compile() {
  CC=$2 "$1" -m pip wheel --quiet --no-deps --no-cache-dir \
    --wheel-dir "$work" "${@:3}" "$work"/dist/*.tar.gz
}

# manylinux PYTHON MACHINE [PIP ARGUMENT ...]
manylinux() {
  # The system's compiler would bind to the system's glibc. Zig's links against an old one.
  compile "$1" "'$zig' cc -target $2-linux-gnu.2.17" "${@:3}"
  # auditwheel repairs only for its own machine, but it can judge for any.
  verdict=$(auditwheel show "$work"/*.whl)
  grep -Eq "manylinux_2_(5|12|17)_$2" <<<"$verdict" || fail "$verdict"
  wheel tags --remove --platform-tag "manylinux_2_17_$2.manylinux2014_$2" "$work"/*.whl >/dev/null
}

python -m build --quiet --no-isolation --sdist --outdir "$work/dist" .
for target; do
  folder=$work/dist
  # A cross-build is not isolated, since pip would fetch a NumPy that cannot run here.
  case $target in
  x86_64 | aarch64)
    # Debian's pyconfig.h includes one for the machine. For the stable ABI, this machine's will do.
    ln -s "/usr/include/$(uname -m)-linux-gnu" "$work/include/$target-linux-gnu"
    _PYTHON_HOST_PLATFORM=linux-$target C_INCLUDE_PATH=$work/include \
      manylinux python "$target" --no-build-isolation
    ;;
  windows)
    fetch_windows_python
    fetch_mingw
    _PYTHON_HOST_PLATFORM=win-amd64 PYPTO_TARGET_PYTHON=$windows \
      compile python "'$mingw'" --no-build-isolation
    ;;
  free-threaded)
    fetch_free_threaded_python
    manylinux "$free_threaded" "$(uname -m)"
    folder=$work/dist/free-threaded # Apart, so that dist/*_x86_64.whl names one file.
    ;;
  *) fail "unknown target: $target; use x86_64, aarch64, windows or free-threaded" ;;
  esac
  python scripts/check_wheel.py "$work"/*.whl "$work" "$cache"
  mkdir -p "$folder"
  mv "$work"/*.whl "$folder"
done

mkdir -p dist
rm -rf dist/pypto_go-* dist/free-threaded
mv "$work"/dist/* dist/
find dist -name 'pypto_go-*'
