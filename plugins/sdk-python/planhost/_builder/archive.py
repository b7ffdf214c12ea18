"""Chooses the files of the bundle, and compiles its modules so that no call has to."""

import ast
import importlib.util
import marshal
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from .. import _absent, _bundle
from .._bundle import FIRST_STANDARD, PACKAGES, SOURCES, STANDARD
from .packages import NATIVE_FILE, TEST_FILE, Package

# Compressed files, by their paths.
Files = dict[str, bytes]

# Large, and of no use without a screen, a terminal or other processes.
_USELESS = {"_pyrepl", "ctypes", "curses", "ensurepip", "idlelib", "pydoc_data", "tkinter", "turtle", "turtledemo"}
# The flag that tells Python not to compare bytecode with its source, and the hash that it therefore ignores.
_UNCHECKED = (1).to_bytes(4, "little") + bytes(8)
_IMPORT = re.compile(rb"^([ \t]*)(?:from|import) (\w+)", re.MULTILINE)
_IMPORTS_ABSENT = re.compile(rf"^(from|import) .*\b({'|'.join(_absent.MODULES)})\b".encode(), re.MULTILINE)


def keep_standard_library() -> None:
    """Adds the source of the standard modules that are not loaded."""
    loaded = _loaded_files()
    for path in _walk(FIRST_STANDARD):
        name = path.removeprefix(f"{FIRST_STANDARD}/")
        if path.endswith(".py") and path not in loaded and name.partition("/")[0].removesuffix(".py") not in _USELESS:
            _bundle.add({f"{STANDARD}/{name}": _bundle.compress(Path(path).read_bytes())})


def of_packages() -> Files:
    """All that was installed, and the bytecode of the standard modules that it imports."""
    files: Files = {}
    imported = {b"importlib", b"zoneinfo"}
    for path in _walk(PACKAGES):
        if NATIVE_FILE.search(path) or path.startswith(f"{PACKAGES}/bin/"):
            continue
        contents = Path(path).read_bytes()
        files[path] = _bundle.compress(contents)
        if path.endswith(".py") and not TEST_FILE.search(path):
            files |= _bytecode(path, contents)
            imported.update(name for _, name in _IMPORT.findall(contents))
    return files | _standard_bytecode(imported)


def of_borrowed(packages: Iterable[Package]) -> Files:
    paths = (path for package in packages for path in package.files if not NATIVE_FILE.search(path))
    return {path: _bundle.compress(Path(path).read_bytes()) for path in paths if os.path.isfile(path)}


def of_sources() -> Files:
    """The author's files. Hidden ones, such as `.env`, must not be published with the plugin."""
    files: Files = {}
    loaded = _loaded_files()
    for path in _walk(SOURCES):
        if "/." not in path:
            contents = Path(path).read_bytes()
            files[path] = _bundle.compress(contents)
            if path.endswith(".py") and path not in loaded:
                files |= _bytecode(path, contents)
    return files


def _standard_bytecode(names: set[bytes]) -> Files:
    """For these modules with their submodules, and for those that they always import."""
    files: Files = {}
    waiting = list(names)
    while waiting:
        top = f"{STANDARD}/{waiting.pop().decode()}"
        for path in filter(os.path.isfile, [f"{top}.py", *_walk(top)]):
            source = Path(path).read_bytes()
            files |= _bytecode(path, source)
            more = {name for indent, name in _IMPORT.findall(source) if not indent} - names
            names |= more
            waiting += more
    return files


def _bytecode(path: str, source: bytes) -> Files:
    """None for a file that does not compile: it may be a template, and an import would tell its fault."""
    try:
        with warnings.catch_warnings(action="ignore"):
            needs_stand_ins = path.startswith(PACKAGES) and _IMPORTS_ABSENT.search(source)
            module = _with_stand_ins(ast.parse(source, path)) if needs_stand_ins else source
            code = marshal.dumps(compile(module, path, "exec", dont_inherit=True))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return {}
    return {importlib.util.cache_from_source(path): _bundle.compress(importlib.util.MAGIC_NUMBER + _UNCHECKED + code)}


def _with_stand_ins(module: ast.Module) -> ast.Module:
    """Only for imports outside every block: one under `try` has a fallback of its own."""
    statements: list[ast.stmt] = []
    for statement in module.body:
        if isinstance(statement, ast.Import):
            for alias in statement.names:
                is_absent = alias.name in _absent.MODULES
                single = ast.ImportFrom(_absent.__name__, [alias], 0) if is_absent else ast.Import([alias])
                statements.append(ast.copy_location(single, statement))
            continue
        if isinstance(statement, ast.ImportFrom) and not statement.level and statement.module in _absent.MODULES:
            statement.module = _absent.__name__
        statements.append(statement)
    return ast.Module(statements, module.type_ignores)


def _loaded_files() -> set[str]:
    return {spec.origin for module in list(sys.modules.values()) if (spec := getattr(module, "__spec__", None))}


def _walk(root: str) -> Iterator[str]:
    for folder, folders, names in os.walk(root, followlinks=True):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        yield from filter(os.path.isfile, (f"{folder}/{name}" for name in sorted(names)))
