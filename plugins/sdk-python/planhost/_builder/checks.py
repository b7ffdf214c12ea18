"""Refuses at build time what could only fail in a call."""

import importlib
import re
import sys
import traceback
from collections.abc import Iterable
from types import ModuleType
from typing import Self

from .. import _bundle
from .._uncaught import is_kit_file
from . import packages
from .packages import Package
from .problems import USE_HTTP, Refusal, how_to_skip, instead_of
from .sources import Call, Import

_IMPOSSIBLE_CALLS = {
    r"socket\.(socket|socketpair|create_\w+|getaddrinfo|gethostby\w+)|urllib\.request\.(urlopen|urlretrieve|build_opener)"
    r"|http\.client\.\w+Connection|(http\.server|socketserver)\.\w+Server|xmlrpc\.client\.ServerProxy"
    r"|(smtplib|ftplib|imaplib|poplib)\.(SMTP|FTP|IMAP4|POP3)(_\w+)?": USE_HTTP,
    r"threading\.(Thread|Timer)|_thread\.start_new_thread|concurrent\.futures\.(\w+\.)?\w+PoolExecutor"
    r"|multiprocessing\.(\w+\.)?(\w*Pool|Process)": (
        "a plugin has one thread; use a loop, or let a plan make several calls at once"
    ),
    r"subprocess\.(run|call|check_\w+|get\w*output|Popen)|os\.(system|popen|fork|(exec|spawn)[lv]\w*)": (
        "a plugin cannot start programs; use a package in pure Python, or make that program an MCP server"
    ),
    r"asyncio\.(run|Runner|\w+_event_loop)": "a plugin has no event loop; use ordinary functions",
}


def refuse_calls(calls: Iterable[Call], unchecked: list[str]) -> None:
    for pattern, reason in _IMPOSSIBLE_CALLS.items():
        for function, place in calls:
            module = function.partition(".")[0]
            if module not in unchecked and module in pattern and re.fullmatch(pattern, function):
                raise Refusal(f"{place}: `{function}` cannot work: {reason}.\n{how_to_skip(module)}")


def refuse_socket_users(imports: list[Import], among: list[Package], users: set[str], unchecked: list[str]) -> None:
    """Refuses an import of a package that opens sockets, or that requires one which does."""
    skipped = set(map(packages.normal, unchecked))
    among = [package for package in among if package.name not in skipped] if users else []
    for wanted in imports:
        for package in among:
            if not wanted.is_optional and package.provides(wanted.module):
                for user in packages.with_requirements([package], among):
                    if user.name in users:
                        through = "" if user is package else f" (through `{user.name}`)"
                        raise Refusal(
                            f"{wanted.place}: the package `{package.name}` opens sockets{through}, and {USE_HTTP}.\n"
                            + how_to_skip(package.name)
                        )


class Importer:
    """Imports modules, and explains those that are missing. As the last finder, it sees every name that is."""

    def __init__(self, declared: list[Package]) -> None:
        self._declared = declared
        self._missed: list[str] = []

    def __enter__(self) -> Self:
        sys.meta_path.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        sys.meta_path.remove(self)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        self._missed.append(name)

    def plugin(self) -> ModuleType:
        try:
            return importlib.import_module("plugin")
        except ImportError as error:
            places = [f"{file}:{line}" for file, line in _lines(error) if file.startswith("src/")]
            self._refuse(error, places[-1] if places else "src")
            raise

    def load(self, imports: Iterable[Import]) -> None:
        """What a function imports is thus checked now, and costs its calls nothing."""
        for wanted in imports:
            statement = f"from {wanted.module} import {', '.join(wanted.names)}"
            try:
                if wanted.names:
                    exec(statement, {})
                else:
                    importlib.import_module(wanted.module)
            except ImportError as error:
                if not wanted.is_optional:
                    self._refuse(error, wanted.place)
                    raise Refusal(f"{wanted.place}: {error}") from None

    def try_native_packages(self, unchecked: list[str]) -> None:
        """Another package may load a declared one by name, as `BeautifulSoup(text, "lxml")` does."""
        for package in self._declared:
            if not package.is_declared or not package.natives or package.name in map(packages.normal, unchecked):
                continue
            tops = sorted(name for name in package.modules if "." not in name and not name.startswith("_"))
            self.load(Import(top, (), "pyproject.toml", is_optional=False) for top in tops)
            public = sorted(name for name in package.natives if "._" not in f".{name}")
            if public and not any(_has_fallback(package, name) for name in public):
                raise Refusal(f"pyproject.toml: {self._is_native(package, public[0])}\n{how_to_skip(package.name)}")

    def _refuse(self, error: ImportError, place: str) -> None:
        """Returns if no missing module caused the error."""
        text = "".join(traceback.format_exception(error))
        known = self._declared + packages.installed(_bundle.VENV)
        for name in [*reversed(self._missed), error.name or ""]:
            for package in known:
                if name in package.natives and re.search(rf"\b{name.rpartition('.')[2]}\b", text):
                    raise Refusal(f"{place}: {self._is_native(package, name)}") from None
        if not isinstance(error, ModuleNotFoundError) or not error.name:
            return
        top = error.name.partition(".")[0]
        if top in ("ssl", "_ssl"):
            reason = f"`ssl` cannot work: {USE_HTTP}"
        elif top in sys.stdlib_module_names:
            reason = f"a plugin's Python lacks the standard module `{error.name}`"
        elif top == error.name:
            reason = f"there is no module `{top}`; add its package to `dependencies` in pyproject.toml"
        else:
            reason = f"`{top}` has no module `{error.name}`"
        importers = [file for file, _ in _lines(error) if not file.startswith(("src/", "<"))]
        raise Refusal(f"{place}: {reason}" + (f" ({importers[-1]} imports it)" if importers else "")) from None

    def _is_native(self, package: Package, module: str) -> str:
        declared = (other for other in self._declared if other.is_declared and other is not package)
        users = [other.name for other in declared if package in packages.with_requirements([other], self._declared)]
        required = f", which `{users[0]}` requires," if users else ""
        return (
            f"the package `{package.name}`{required} needs native code (`{module}`), which a plugin cannot load; "
            f"{instead_of(package.name)}."
        )


def _lines(error: BaseException) -> list[tuple[str, int]]:
    """The files and lines that the error passed, innermost last."""
    lines = ((frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__))
    return [(_bundle.shown(file), line) for file, line in lines if not is_kit_file(file)]


def _has_fallback(package: Package, native: str) -> bool:
    """Whether a module of the package has loaded although it imports this one."""
    imports_it = re.compile(rf"^\s+(from|import) .*\b{native.rpartition('.')[2]}\b", re.MULTILINE)
    for name in package.modules & sys.modules.keys():
        with open(sys.modules[name].__file__ or "", encoding="utf-8", errors="replace") as source:
            if imports_it.search(source.read()):
                return True
    return False
