"""Usage: check_wheel.py WHEEL [FOLDER ...]

Fails unless the wheel stands alone: its extension needs only the system's libraries, hides Go's
symbols on Linux, runs on the oldest CPUs of its kind and has the notices for what it links, and no
file names this machine's folders or the ones given.
"""

import io
import re
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pefile
from elftools.elf.dynamic import DynamicSection
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

GLIBC = ("libc.so.", "libdl.so.", "libpthread.so.", "libresolv.so.", "ld-linux-")
WINDOWS = ("kernel32.dll", "api-ms-win-crt-", "python3.dll")


def windows_faults(image: bytes) -> Iterator[str]:
    """Yield the libraries that the extension needs, and a user's Windows may lack."""
    for library in pefile.PE(data=image).DIRECTORY_ENTRY_IMPORT:
        if not (name := library.dll.decode().lower()).startswith(WINDOWS):
            yield f"the extension links {name}"


def linux_faults(image: bytes) -> Iterator[str]:
    """Yield what is wrong with the extension's dependencies and exports."""
    library = ELFFile(io.BytesIO(image))
    dynamic = library.get_section_by_name(".dynamic")
    symbols = library.get_section_by_name(".dynsym")
    assert isinstance(dynamic, DynamicSection) and isinstance(symbols, SymbolTableSection)
    for tag in dynamic.iter_tags():
        if tag["d_tag"] in ("DT_RPATH", "DT_RUNPATH"):
            yield "the extension has a library search path"
        if tag["d_tag"] == "DT_NEEDED" and not vars(tag)["needed"].startswith(GLIBC):
            yield f"the extension links {vars(tag)['needed']}"
    exports = [
        symbol.name
        for symbol in symbols.iter_symbols()
        if symbol["st_shndx"] != "SHN_UNDEF" and symbol["st_info"]["bind"] != "STB_LOCAL"
    ]
    if exports != ["PyInit__engine"]:
        yield f"the extension exports {exports}"


def build_faults(image: bytes, notices: str) -> Iterator[str]:
    """Yield what is wrong with the settings and modules that Go recorded in the extension."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "engine.so")).write_bytes(image)
        record = subprocess.check_output(["go", "version", "-m", path], text=True)
    if not re.search(r"(?m)\t(GOAMD64=v1|GOARM64=v8\.0)$", record):
        yield f"the extension needs more than the baseline CPU:\n{record}"
    for module in ["Go's runtime", *re.findall(r"\tdep\t(\S+)", record)]:
        if module not in notices:
            yield f"the wheel's NOTICE has nothing for {module}"


def machine_folders() -> list[str]:
    """Return the folders that a build reads from or writes to."""
    go_env = ["go", "env", "GOROOT", "GOCACHE", "GOMODCACHE"]
    headers = sysconfig.get_path("include")
    folders = [Path(__file__).resolve().parents[1], Path.home(), sys.prefix, headers]
    return [*map(str, folders), *subprocess.check_output(go_env, text=True).splitlines()]


def wheel_faults(wheel: zipfile.ZipFile, folders: list[str]) -> Iterator[str]:
    """Yield everything that is wrong with the wheel."""
    (extension,) = (name for name in wheel.namelist() if name.startswith("pypto/_engine."))
    image = wheel.read(extension)
    yield from windows_faults(image) if extension.endswith(".pyd") else linux_faults(image)
    notices = [wheel.read(name).decode() for name in wheel.namelist() if name.endswith("/NOTICE")]
    yield from build_faults(image, "".join(notices))
    if "pypto/py.typed" not in wheel.namelist():
        yield "py.typed is missing"
    for name in wheel.namelist():
        if not name.startswith(("pypto/", "pytest_pypto/", "pypto_go-")):
            yield f"{name} is outside the package"
        content = wheel.read(name)
        yield from (f"{name} names {path}" for path in folders if f"{path}/".encode() in content)


def main(path: str, *folders: str) -> None:
    """Check one wheel, and exit with its faults if it has any."""
    with zipfile.ZipFile(path) as wheel:
        faults = list(wheel_faults(wheel, [*machine_folders(), *folders]))
    if faults:
        sys.exit("\n".join(faults))
    print(f"{Path(path).name} stands alone and names no folder of this machine")


if __name__ == "__main__":
    main(*sys.argv[1:])
