"""Reads the author's modules for what they import and call, in functions too."""

import ast
import importlib.util
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from .. import _bundle
from .._bundle import SOURCES
from .packages import TEST_FILE
from .problems import Refusal

_PLATFORM_TESTS = {"platform", "version_info", "find_spec", "nt", "posix"}
_IMPORT_ERRORS = {"ImportError", "ModuleNotFoundError"}
_IMPORTERS = ("importlib.import_module", "__import__")


class Import(NamedTuple):
    module: str
    names: tuple[str, ...]
    place: str
    # Whether the code is ready for it to be missing.
    is_optional: bool


class Call(NamedTuple):
    function: str
    place: str


class Needs(NamedTuple):
    # Only those of modules that are not the author's.
    imports: list[Import]
    calls: list[Call]


def needs() -> Needs:
    """Of every module that `plugin` can reach. With an import of a computed name, it can reach them all."""
    own = {_name(path): path for path in sorted(Path(SOURCES).rglob("*.py")) if "/." not in str(path)}
    own = {name: path for name, path in own.items() if name.partition(".")[0] not in sys.stdlib_module_names}
    if "plugin" not in own:
        raise Refusal("src/plugin.py is missing")
    folders = {parent for name in own for parent in _with_parents(name)}
    found, reached = Needs([], []), ["plugin"]
    for name in reached:
        reader = _Reader(name, own[name])
        found.calls.extend(reader.calls())
        more = [other for other in own if not TEST_FILE.search(str(own[other]))] if reader.computes_imports else []
        for wanted in reader.imports:
            if wanted.module.partition(".")[0] not in folders:
                found.imports.append(wanted)
            elif wanted.module in folders:
                more += [*_with_parents(wanted.module), *(f"{wanted.module}.{member}" for member in wanted.names)]
            elif not wanted.is_optional:
                raise Refusal(f"{wanted.place}: there is no module `{wanted.module}` in src")
        reached.extend(other for other in more if other in own and other not in reached)
    return found


def _name(path: Path) -> str:
    return ".".join(path.relative_to(SOURCES).with_suffix("").parts).removesuffix(".__init__")


def _with_parents(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[: index + 1]) for index in range(len(parts))]


def _words(nodes: Iterable[ast.AST]) -> set[str]:
    """The names, attributes and strings in these expressions."""
    parts = (part for node in nodes for part in ast.walk(node))
    return {value for part in parts for _, value in ast.iter_fields(part) if isinstance(value, str)}


def _is_never_true(test: ast.expr) -> bool:
    match test:
        case ast.Name("TYPE_CHECKING") | ast.Attribute(_, "TYPE_CHECKING"):
            return True
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return True
    return False


def _sets_flag(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Constant)


class _Reader(ast.NodeVisitor):
    """Reads one module."""

    def __init__(self, name: str, path: Path) -> None:
        self.imports: list[Import] = []
        self.computes_imports = False
        self._file = _bundle.shown(str(path))
        self._package = name if path.name == "__init__.py" else name.rpartition(".")[0]
        self._aliases = {"__import__": "__import__"}
        self._called: list[ast.expr] = []
        self._is_optional = False
        self.visit(ast.parse(path.read_bytes(), path))

    def calls(self) -> list[Call]:
        """Of the imported functions and classes, by their full names."""
        return [Call(name, self._place(node)) for node in self._called if (name := self._full_name(node))]

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            top = alias.name.partition(".")[0]
            self._aliases[alias.asname or top] = alias.name if alias.asname else top
            self._note_import(alias.name, (), node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        module = node.module or ""
        if node.level:
            if node.level > len(self._package.split(".")) or not self._package:
                if self._is_optional:
                    return
                raise Refusal(f"{self._place(node)}: src is not a package, so import its modules by name, with no dot")
            module = importlib.util.resolve_name("." * node.level + module, self._package)
        self._aliases |= {alias.asname or alias.name: f"{module}.{alias.name}" for alias in node.names}
        self._note_import(module, tuple(alias.name for alias in node.names if alias.name != "*"), node)

    def visit_Call(self, node: ast.Call) -> None:
        self._note_calls([node.func])
        if self._full_name(node.func) in _IMPORTERS:
            match node.args:
                case [ast.Constant(str(module)), *_] if not module.startswith("."):
                    self._note_import(module, (), node)
                case _:
                    self.computes_imports = True
        self.generic_visit(node)

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        self._note_calls(node.bases)
        self.generic_visit(node)

    def visit_If(self, node: ast.If) -> None:
        self.visit(node.test)
        branches = node.orelse if _is_never_true(node.test) else node.body + node.orelse
        self._visit_all(branches, is_optional=bool(_words([node.test]) & _PLATFORM_TESTS))

    def visit_Try(self, node: ast.Try) -> None:
        caught = _words(handler.type or ast.Name("Exception") for handler in node.handlers)
        # `except Exception` around nothing but imports is a fallback. Around more, it is not about them.
        only_imports = all(isinstance(line, ast.Import | ast.ImportFrom) or _sets_flag(line) for line in node.body)
        is_optional = bool(caught & _IMPORT_ERRORS) or (only_imports and "Exception" in caught)
        self._visit_all([*node.body, *node.handlers, *node.orelse], is_optional)
        self._visit_all(node.finalbody, is_optional=False)

    def visit_With(self, node: ast.With) -> None:
        self._visit_all([*node.items, *node.body], is_optional=bool(_words(node.items) & _IMPORT_ERRORS))

    def _visit_all(self, nodes: Iterable[ast.AST], is_optional: bool) -> None:
        outer = self._is_optional
        self._is_optional |= is_optional
        for node in nodes:
            self.visit(node)
        self._is_optional = outer

    def _note_import(self, module: str, names: tuple[str, ...], node: ast.stmt | ast.expr) -> None:
        self.imports.append(Import(module, names, self._place(node), self._is_optional))

    def _note_calls(self, functions: list[ast.expr]) -> None:
        if not self._is_optional:
            self._called += functions

    def _full_name(self, node: ast.expr) -> str | None:
        if isinstance(node, ast.Attribute):
            owner = self._full_name(node.value)
            return owner and f"{owner}.{node.attr}"
        return self._aliases.get(node.id) if isinstance(node, ast.Name) else None

    def _place(self, node: ast.stmt | ast.expr) -> str:
        return f"{self._file}:{node.lineno}"
