# Sourced by the other scripts. Each function fetches a tool unless it is there already.
# shellcheck shell=bash

cache=${XDG_CACHE_HOME:-$HOME/.cache}/pypto-go

fail() { echo "$*" >&2 && exit 1; }

# debian_packages NAME ...
debian_packages() {
  local name missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)
  command -v apt-get >/dev/null || fail "This needs Debian or Ubuntu, for the packages $*."
  for name; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$name" 2>&1) == installed ]] || missing+=("$name")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -qq --no-install-recommends "${missing[@]}"
}

# pip_into FOLDER ARGUMENT ...
pip_into() {
  "${PYTHON:-python3}" -m pip install --quiet --root-user-action=ignore \
    --disable-pip-version-check --only-binary :all: --target "$@"
}

# Sets $zig, a C compiler for old glibcs and for macOS.
fetch_zig() {
  local version=0.15.2
  zig=$cache/zig-$version/ziglang/zig
  [[ -x $zig ]] || pip_into "$cache/zig-$version" --upgrade "ziglang==$version"
}

require_micromamba() {
  command -v micromamba >/dev/null ||
    fail "micromamba is needed, to fetch the Windows and the free-threaded Python from" \
      "conda-forge. To install it, see https://mamba.readthedocs.io."
}

# conda_environment FOLDER ARGUMENT ...
conda_environment() {
  require_micromamba
  rm -rf "$1"
  micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$@"
}

# Sets $windows, the folder of a Windows Python with NumPy.
fetch_windows_python() {
  windows=$cache/windows
  [[ -f $windows/ready ]] && return
  conda_environment "$windows" --platform win-64 python=3.11
  rm -rf "${windows:?}/lib" # Wine could take it for Lib.
  pip_for_windows "$windows/Lib/site-packages" numpy
  touch "$windows/ready"
}

# Sets $mingw, a C compiler for Windows. Zig would spend minutes on compiling its C library.
fetch_mingw() {
  mingw=$cache/mingw/bin/x86_64-w64-mingw32-gcc
  [[ -f $cache/mingw/ready ]] && return
  conda_environment "$cache/mingw" gcc_impl_win-64
  touch "$cache/mingw/ready"
}

pip_for_windows() { pip_into "$@" --python-version 3.11 --platform win_amd64; }

# Sets $free_threaded, the path of that interpreter.
fetch_free_threaded_python() {
  free_threaded=$cache/free-threaded/bin/python
  [[ -f $cache/free-threaded/ready ]] && return
  conda_environment "$cache/free-threaded" python-freethreading=3.14 pip
  touch "$cache/free-threaded/ready"
}

# Sets $linux, the path of Debian's smallest kernel.
fetch_linux() {
  linux=$cache/linux/vmlinuz
  [[ -f $linux ]] && return
  mkdir -p "$cache/linux"
  (
    cd "$cache/linux"
    apt-get download -qq "$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends/ { print $2; exit }')"
    dpkg --fsys-tarfile ./*.deb | tar -xO --wildcards './boot/vmlinuz-*' >partial
    mv partial vmlinuz && rm ./*.deb
  )
}
