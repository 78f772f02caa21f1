#!/usr/bin/env bash
# Usage: scripts/link_macos.sh
#
# Links the extension for both kinds of Mac, and checks its symbols. Nothing here can run it.
# PYTHON, by default python3, needs NumPy.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh
fetch_zig
# At a fixed path, since the compiler's command is part of the key to Go's cache.
sdk=$cache/macos
mkdir -p "$sdk/CoreFoundation.framework"

# Go names two of Apple's libraries that Zig lacks, and uses nothing from them.
stub() {
  printf '%s\n' '--- !tapi-tbd' 'tbd-version: 4' 'targets: [ x86_64-macos, arm64-macos ]' \
    "install-name: '$2'" '...' >"$sdk/$1"
}
stub libresolv.tbd /usr/lib/libresolv.9.dylib
stub CoreFoundation.framework/CoreFoundation.tbd \
  /System/Library/Frameworks/CoreFoundation.framework/Versions/A/CoreFoundation

for machine in arm64 x86_64; do
  _PYTHON_HOST_PLATFORM=macosx-12.0-$machine \
    CC="'$zig' cc -target ${machine/arm64/aarch64}-macos.12.0 '-L$sdk' '-F$sdk'" \
    "${PYTHON:-python3}" -m bindings.extension "$sdk/$machine.so"
  symbols=$(go tool nm "$sdk/$machine.so")
  grep -Eq ' T _?PyInit__engine$' <<<"$symbols" || fail "$machine: there is no entry point."
  # Python's symbols are found at load, so the linker lets any undefined one pass.
  unknown=$(awk '$(NF-1) == "U" && $NF !~ /^_*Py/ { sub(/^_/, "", $NF); print $NF }' <<<"$symbols" |
    while read -r name; do
      grep -qFw -e "_$name" -e "$name" "${zig%/*}/lib/libc/darwin/libSystem.tbd" || echo "$name"
    done)
  [[ -z $unknown ]] || fail "$machine: neither macOS nor Python has these: $unknown"
  echo "The extension links for macOS on $machine"
done
