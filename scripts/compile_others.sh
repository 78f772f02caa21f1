#!/usr/bin/env bash
# Usage: scripts/compile_others.sh
# Compiles the Go files that the tests on arm64 and with -race leave out, and fails if one is still left.
set -euo pipefail
cd "$(dirname "$0")/.."
packages=(./internal/... ./pkg/...)
files() { go list -f "{{range .$1}}{{\$.Dir}}/{{.}}{{println}}{{end}}" "${packages[@]}"; }

left=$(GOFLAGS=-race files IgnoredGoFiles | grep -Ev '_(test|amd64|arm64)\.go$')
# Between them: no mmap, no vector kernels, a Unix that is not Linux, and Windows.
for target in wasip1/wasm darwin/arm64 windows/amd64; do
  export GOOS=${target%/*} GOARCH=${target#*/} CGO_ENABLED=0
  go build -trimpath "${packages[@]}" # With the extension's flag, to share its part of Go's cache.
  left=$(grep -vxFf <(files GoFiles) <<<"$left" || true)
done
[[ -z $left ]] || { printf 'No target compiles:\n%s\n' "$left" >&2 && exit 1; }
