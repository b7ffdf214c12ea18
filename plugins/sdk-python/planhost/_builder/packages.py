"""What is installed in a folder. `importlib.metadata` could tell, but would then be loaded in every plugin."""

import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

NATIVE_FILE = re.compile(r"\.(so(\.\d+)*|dylib|pyd|dll)$")
TEST_FILE = re.compile(r"/(tests?/|test_\w*\.py$|\w*_test\.py$|conftest\.py$)")

_REQUIREMENT = re.compile(r"^Requires-Dist: *([\w.-]+)(?!.*\bextra *==)", re.MULTILINE)
_OPENS_SOCKET = re.compile(rb"^[^#>\n]*\bsocket\.(socket|create_connection)\(", re.MULTILINE)


class Package:
    """One distribution, read from its `.dist-info` folder."""

    def __init__(self, info: Path) -> None:
        self.name = normal(info.name.partition("-")[0])
        self.is_declared = (info / "REQUESTED").exists()
        self.requires = [normal(name) for name in _REQUIREMENT.findall((info / "METADATA").read_text("utf-8"))]
        recorded = (line.rsplit(",", 2)[0].strip('"') for line in (info / "RECORD").read_text("utf-8").splitlines())
        names = [name for name in recorded if not name.startswith("..") and "__pycache__" not in name]
        self.files = [f"{info.parent}/{name}" for name in names]
        self.modules = {_module(name) for name in names if name.endswith(".py")}
        # One with a source file beside it is only a faster copy.
        self.natives = {_module(name) for name in names if name.endswith((".so", ".pyd"))} - self.modules
        self.natives = {
            name for name in self.natives if name.replace(".", "_").isidentifier() and "__mypyc" not in name
        }

    def provides(self, module: str) -> bool:
        """Whether this module is the package's own, or a folder of its modules."""
        return any(f"{own}.".startswith(f"{module}.") for own in (*self.modules, *self.natives))


def normal(name: str) -> str:
    """The one spelling of a package's name."""
    return re.sub(r"[-_.]+", "-", name).lower()


def installed(folder: str) -> list[Package]:
    if folder not in sys.path:
        return []
    infos = (Path(folder, name) for name in sorted(os.listdir(folder)) if name.endswith(".dist-info"))
    return [Package(info) for info in infos if (info / "RECORD").is_file()]


def loaded_from(folder: str) -> list[Package]:
    """The packages there of which a module is loaded, and those that they require."""
    origins = (getattr(getattr(module, "__spec__", None), "origin", None) for module in list(sys.modules.values()))
    loaded = {origin for origin in origins if origin and origin.startswith(f"{folder}/")}
    there = installed(folder) if loaded else []
    return with_requirements([package for package in there if not loaded.isdisjoint(package.files)], there)


def with_requirements(wanted: list[Package], among: list[Package]) -> list[Package]:
    found = list(wanted)
    for package in found:
        found.extend(other for other in among if other.name in package.requires and other not in found)
    return found


def socket_users(packages: Iterable[Package]) -> set[str]:
    """The names of the packages whose code opens sockets."""
    return {package.name for package in packages if any(map(_opens_socket, package.files))}


def _opens_socket(path: str) -> bool:
    if not path.endswith(".py") or TEST_FILE.search(path) or not os.path.isfile(path):
        return False
    source = Path(path).read_bytes()
    return b"socket." in source and _OPENS_SOCKET.search(source) is not None


def _module(file: str) -> str:
    folder, _, name = file.rpartition("/")
    return f"{folder}/{name.partition('.')[0]}".strip("/").removesuffix("/__init__").replace("/", ".")
