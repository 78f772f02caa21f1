#!/usr/bin/env bash
# Usage: scripts/test_aarch64.sh FOLDER [PYTEST ARGUMENT ...]
#
# Runs pytest under qemu on the aarch64 wheel that `make wheel` left in dist/. Debian's arm64 Python
# is unpacked into FOLDER, and kept. Needs qemu-user, mmdebstrap and debian-archive-keyring.
set -euo pipefail
mkdir -p "$1"
folder=$(cd "$1" && pwd)
shift
cd "$(dirname "$0")/.."
root=$folder/root

if [[ ! -x $root/usr/bin/python3 ]]; then
  mode=$( ((EUID == 0)) && echo root || echo chrootless)
  rm -rf "$root"
  # Extracting runs none of the packages' code, so the kernel need not know about qemu.
  mmdebstrap --quiet --variant=extract --mode="$mode" --skip=check/qemu --architectures=arm64 \
    --include=python3,libstdc++6 bookworm "$root"
fi

packages=$root/usr/lib/python3/dist-packages
rm -rf "$packages"
"${PYTHON:-python3}" -m pip install --quiet --root-user-action=ignore --target "$packages" \
  --only-binary :all: --python-version 3.11 \
  --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
  "$(echo dist/pypto_go-*_aarch64.whl)[test]"

# This is sys.executable too, so that the tests' child processes are emulated.
cat >"$folder/python" <<END
#!/bin/sh
PYTHONHOME="$root/usr" exec $(command -v qemu-aarch64) -L "$root" -0 "\$0" "$root/usr/bin/python3" "\$@"
END
chmod +x "$folder/python"

unset PYTHONPATH PYPTO_REQUIRE_EXTRAS
"$folder/python" -c 'import platform, pypto
assert platform.machine() == "aarch64"
pypto.show_config()'
"$folder/python" -m pytest -p no:cacheprovider "$@"
