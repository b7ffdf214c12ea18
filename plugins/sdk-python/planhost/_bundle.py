"""The files that a component carries in its memory: modules, their data and metadata, and temporary files."""

import posixpath
import zlib
from collections.abc import Mapping

ROOT = "/__plugin__"
STANDARD = f"{ROOT}/python"
SOURCES = f"{ROOT}/src"
PACKAGES = f"{ROOT}/packages"
VENV = f"{ROOT}/venv"
TEMPORARY = f"{ROOT}/tmp"
# Where componentize-py showed the standard library, and so what the code that it loaded still names.
FIRST_STANDARD = "/python"

# A carried file is compressed `bytes`, and a temporary one a plain `bytearray`.
Folder = dict[str, "Entry"]
Entry = Folder | bytes | bytearray

_SIZE_BYTES = 4
_root: Folder = {"tmp": {}}


def compress(contents: bytes) -> bytes:
    """A file as the bundle keeps it: its size, then its contents."""
    return len(contents).to_bytes(_SIZE_BYTES) + zlib.compress(contents)


def size(file: bytes | bytearray) -> int:
    return len(file) if isinstance(file, bytearray) else int.from_bytes(file[:_SIZE_BYTES])


def contents(file: bytes) -> bytes:
    return zlib.decompress(memoryview(file)[_SIZE_BYTES:])


def add(files: Mapping[str, bytes]) -> None:
    """Adds compressed files, by their absolute paths."""
    for path, file in files.items():
        *parents, name = _parts(path)
        folder = _root
        for parent in parents:
            child = folder.setdefault(parent, {})
            assert isinstance(child, dict)
            folder = child
        folder[name] = file


def covers(path: str) -> bool:
    """Whether the bundle answers for this path. During the build, the folders that it lacks yet are real."""
    if not path.startswith(ROOT):
        return False
    path = posixpath.normpath(path)
    return path == ROOT or (path.startswith(f"{ROOT}/") and _parts(path)[0] in _root)


def find(path: str) -> Entry | None:
    found: Entry | None = _root
    for name in _parts(posixpath.normpath(path)):
        found = found.get(name) if isinstance(found, dict) else None
    return found


def shown(path: str) -> str:
    """A file as its author knows it: `src/plugin.py`, or from its package on."""
    for folder in (STANDARD, PACKAGES, VENV, ROOT, FIRST_STANDARD):
        if path.startswith(f"{folder}/"):
            return path[len(folder) + 1 :]
    return path


def _parts(path: str) -> list[str]:
    return path.removeprefix(ROOT).split("/")[1:]
