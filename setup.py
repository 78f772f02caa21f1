"""Hands the extension's build to bindings/extension. The metadata is in pyproject.toml."""

import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# An isolated build does not put the project's own folder on the path.
sys.path.insert(0, str(Path(__file__).resolve().parent))

from bindings.extension import target
from bindings.extension.build import build
from bindings.extension.toolchain import BuildError


class BuildWithGopy(build_ext):
    """Builds the extension from Go, where setuptools would compile C."""

    def get_ext_filename(self, fullname: str) -> str:
        return str(Path(*fullname.split(".")[:-1], target.extension_name()))

    def build_extension(self, ext: Extension) -> None:
        try:
            build(Path(self.get_ext_fullpath(ext.name)).resolve())
        except BuildError as error:
            sys.exit(f"error: {error}")


wheel_tags = {"plat_name": target.TAG}
if not target.FREE_THREADED:
    wheel_tags["py_limited_api"] = "cp310"

setup(
    ext_modules=[Extension("pypto._engine", sources=[])],
    cmdclass={"build_ext": BuildWithGopy},
    options={"bdist_wheel": wheel_tags},
)
