"""`python -m bindings.extension [FILE]` builds the extension, by default in place."""

import sys
from pathlib import Path

from .build import build
from .target import extension_name
from .toolchain import ROOT, BuildError

try:
    build(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "python" / "pypto" / extension_name())
except BuildError as error:
    sys.exit(str(error))
