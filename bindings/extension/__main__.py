"""`python -m bindings.extension` rebuilds the extension in place, for development."""

import sys

from .build import build
from .target import extension_name
from .toolchain import ROOT, BuildError

try:
    build(ROOT / "python" / "pypto" / extension_name())
except BuildError as error:
    sys.exit(str(error))
