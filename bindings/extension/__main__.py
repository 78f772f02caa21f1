"""`python -m bindings.extension` rebuilds the extension in place, for development."""

import sys

from .build import build
from .toolchain import ROOT, BuildError

try:
    build(ROOT / "python" / "pypto" / "_engine.abi3.so")
except BuildError as error:
    sys.exit(str(error))
