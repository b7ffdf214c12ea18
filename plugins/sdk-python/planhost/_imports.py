"""Lets a plugin import while it runs.

A component is a snapshot of the interpreter after the plugin's top level, with no files. An import inside a
function would fail, and the standard library has many (`strptime`, the codecs), so the snapshot keeps the source
of every module that could be wanted, compressed.
"""

import ast
import linecache
import os
import sys
import zlib
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

from ._failure import SOURCES

# Large, and of no use without a screen, a terminal or other processes.
_USELESS = ("_pyrepl", "ctypes", "curses", "ensurepip", "idlelib", "pydoc_data", "tkinter", "turtle", "turtledemo")


class _Snapshot:
    """Finds and loads the modules that it holds."""

    def __init__(self) -> None:
        self.modules: dict[str, tuple[str, bytes]] = {}

    def keep(self, root: Path, top: Path) -> None:
        for file in top.rglob("*.py") if top.is_dir() else [top]:
            parts = file.relative_to(root).with_suffix("").parts
            name = ".".join(parts).removesuffix(".__init__")
            if name not in sys.modules and name not in self.modules:
                self.modules[name] = (str(file), zlib.compress(file.read_bytes(), 1))

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name in self.modules:
            file, _ = self.modules[name]
            return ModuleSpec(name, self, origin=file, is_package=file.endswith("/__init__.py"))  # type: ignore[arg-type]
        # A package without an `__init__.py`.
        if any(other.startswith(f"{name}.") for other in self.modules):
            return ModuleSpec(name, None, is_package=True)
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        module.__file__, source = self.modules[module.__name__]
        exec(compile(zlib.decompress(source), module.__file__, "exec"), vars(module))


def seal() -> None:
    """Keeps the standard library, the plugin's own modules, and the packages that those name or have loaded."""
    own, standard = Path(SOURCES), Path(ast.__file__).parent
    wanted = {name.partition(".")[0] for name in (*sys.modules, *_named_in(own))}
    snapshot = _Snapshot()
    for root in map(Path, filter(os.path.isdir, sys.path)):
        for top in root.iterdir():
            name = top.name.removesuffix(".py")
            is_module = top.suffix == ".py" or top.is_dir()
            if is_module and (name not in _USELESS if root == standard else root == own or name in wanted):
                snapshot.keep(root, top)
    sys.meta_path[sys.meta_path.index(PathFinder)] = snapshot
    _keep_lines(own)


def _keep_lines(folder: Path) -> None:
    """A logged traceback or a warning would look for its source on disk, and the host would report a refusal."""
    lines = {str(file): linecache.getlines(str(file)) for file in folder.rglob("*.py")}
    linecache.clearcache()
    vars(linecache)["updatecache"] = lambda file, module_globals=None: lines.get(file, [])


def _named_in(folder: Path) -> Iterator[str]:
    for file in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes(), file)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module:
                yield node.module
