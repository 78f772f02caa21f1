#!/usr/bin/env bash
# Usage: scripts/prepare_venv.sh VENV [EXTRA]
# Makes the virtual environment if need be, and installs the checkout into it unless it is current.
set -euo pipefail
cd "$(dirname "$0")/.."
unset PYTHONPATH
venv=$1 extra=${2:-}

# Contents, not dates: a deleted file and another checkout must count as changes too.
sources=$(
  find bindings internal pkg python go.mod go.sum pyproject.toml setup.py \
    -type f ! -name '*.pyc' ! -name '*.so' ! -name '*.pyd' ! -name '*_test.go' ! -path '*.egg-info/*' \
    -exec cksum {} + | sort | cksum
)
stamp=$venv/pypto-go.stamp
# The extra "dev" holds all the others.
if grep -sqxE "$sources (${extra:-.*}|dev)" "$stamp"; then
  exit 0
fi

echo "Building pypto-go and installing it into $venv"
[[ -x $venv/bin/pip ]] || "${PYTHON:-python3}" -m venv "$venv"
rm -rf "$stamp" build/lib.* # setuptools would ship the deleted modules that it finds there.
"$venv/bin/python" -m pip install --quiet ".${extra:+[$extra]}"
echo "$sources ${extra:-none}" >"$stamp"
