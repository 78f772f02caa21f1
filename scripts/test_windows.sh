#!/usr/bin/env bash
# Usage: scripts/test_windows.sh [PYTEST ARGUMENT ...]
#
# Runs the demo and pytest under Wine, on the Windows wheel that `make wheel` left in dist/.
# Afterwards, windows-tests/python in the cache runs any other script there.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh
wheel=$(echo dist/pypto_go-*-win_amd64.whl)
[[ -f $wheel ]] || fail "There is no Windows wheel in dist/: run make wheel ARGS=windows."
debian_packages wine wine64
fetch_windows_python
folder=$cache/windows-tests
mkdir -p "$folder"

# Python starts only if its input and output are pipes.
cat >"$folder/python" <<END
#!/usr/bin/env bash
set -o pipefail
export WINEPREFIX="$folder/prefix" WINEDEBUG=-all WINEPATH="$windows/Library/bin"
export WINEDLLOVERRIDES="mscoree,mshtml=;ucrtbase=n" PYTHONPATH="Z:$folder/packages"
: | wine "$windows/python.exe" "\$@" 2>&1 | cat
END
chmod +x "$folder/python"

export WINEPREFIX=$folder/prefix WINEDEBUG=-all
trap 'wineserver --kill || true' EXIT
random=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
if [[ ! -f $random ]]; then
  WINEDLLOVERRIDES="mscoree,mshtml=" wineboot --init
  wineserver --wait
fi
if [[ ! -f $random ]]; then # Go needs this part of Windows 10, which Wine 8 lacks.
  fetch_mingw
  "$mingw" -shared -o "$random" -x c - -ladvapi32 <<'END'
unsigned char SystemFunction036(void *, unsigned long);
__declspec(dllexport) int ProcessPrng(void *bytes, unsigned long long size) {
    return SystemFunction036(bytes, size);
}
END
fi

rm -rf "$folder/packages"
# pip reads the dependencies' markers as if for this system, and so misses pytest's colorama.
pip_for_windows "$folder/packages" --no-compile "${wheel}[test]" colorama

unset PYPTO_REQUIRE_EXTRAS
"$folder/python" -c 'import pypto, sys
assert sys.platform == "win32"
pypto.show_config()'
"$folder/python" examples/demo.py
"$folder/python" -m pytest -p no:cacheprovider --ignore tests/tooling -rfE "$@"
