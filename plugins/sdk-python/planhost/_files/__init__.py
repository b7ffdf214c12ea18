"""Shows the bundle as files.

The few functions that all of Python reaches files with are replaced. So the ordinary import system finds the bundle's
modules, and `pathlib`, `importlib.resources`, `importlib.metadata` and `pkgutil` need no help of their own.
"""

import builtins
import errno
import importlib
import io
import linecache
import os
import re
import sys
import tokenize
from collections.abc import Callable
from typing import Any

from .. import _bundle, _host
from .._bundle import PACKAGES, SOURCES, STANDARD, TEMPORARY, VENV
from . import folders, streams

_OS_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "access": folders.access,
    "chmod": folders.set_attributes,
    "close": streams.close,
    "fstat": streams.status,
    "fsync": streams.sync,
    "listdir": folders.names,
    "lstat": folders.status,
    "mkdir": folders.make,
    "open": streams.open_descriptor,
    "read": streams.read,
    "remove": folders.remove_file,
    "rename": folders.move,
    "replace": folders.move,
    "rmdir": folders.remove_folder,
    "scandir": folders.Scan,
    "stat": folders.status,
    "unlink": folders.remove_file,
    "utime": folders.set_attributes,
    "write": streams.write,
}
_SYSTEM_DATA = re.compile(r"/(etc|usr)/(.*/)?(zoneinfo|localtime|timezone|mime\.types|locale)(/|$)")
_SEARCHERS = (PACKAGES, VENV, *(f"{STANDARD}/{name}" for name in ("zoneinfo", "mimetypes", "gettext")))


class _Routed:
    """Stands in for a built-in function. Like one, and unlike a `def`, it does not become a method in a class."""

    def __init__(self, real: Callable[..., Any], bundled: Callable[..., Any], keyword: str = "path") -> None:
        self.__wrapped__, self.__name__, self.__doc__ = real, real.__name__, real.__doc__
        self._bundled, self._keyword = bundled, keyword

    def __call__(self, *args: Any, **options: Any) -> Any:
        given = args[0] if args else options.get(self._keyword)
        if isinstance(given, str | bytes | os.PathLike):
            path = os.fsdecode(given)
            if _bundle.covers(path):
                options.pop(self._keyword, None)
                return self._bundled(path, *args[1:], **options)
            if self._bundled is folders.status and _is_search_for_system_data(path):
                raise folders.error(errno.ENOENT, path)
        elif isinstance(given, int) and given >= streams.FIRST_DESCRIPTOR:
            return self._bundled(*args, **options)
        return self.__wrapped__(*args, **options)


def install() -> None:
    """Replaces the functions, in every module that already holds one."""
    posix, core_io = sys.modules["posix"], sys.modules["_io"]
    for name in _OS_FUNCTIONS.keys() & vars(os):
        real = getattr(os, name)
        vars(os)[name] = vars(posix)[name] = routed = _Routed(real, _OS_FUNCTIONS[name])
        # Not `supports_dir_fd`: the bundle's folders have no descriptors, so `shutil` must go by their paths.
        if real in os.supports_follow_symlinks:
            os.supports_follow_symlinks.add(routed)

    opener = _Routed(open, streams.open_file, "file")
    vars(builtins)["open"] = vars(io)["open"] = vars(tokenize)["_builtin_open"] = opener
    vars(io)["open_code"] = vars(core_io)["open_code"] = _Routed(io.open_code, lambda path: opener(path, "rb"))

    sqlite = importlib.import_module("_sqlite3")
    vars(sqlite)["connect"] = _Routed(sqlite.connect, _connect, "database")

    tempfile = importlib.import_module("tempfile")
    find_on_disk = tempfile._gettempdir
    vars(tempfile)["_gettempdir"] = lambda: find_on_disk() if _author_asks_in_a_write() else TEMPORARY

    # A logged traceback or a warning would look for other sources on disk, and the host would report a refusal.
    read_lines = linecache.updatecache
    vars(linecache)["updatecache"] = lambda file, module_globals=None: (
        read_lines(file, module_globals) if file.startswith(_bundle.ROOT) else []
    )


def _is_search_for_system_data(path: str) -> bool:
    """A library looks for the system's tables before it uses its own. The host would blame a failure on that."""
    if not _SYSTEM_DATA.match(path):
        return False
    frame = sys._getframe(2)
    while frame.f_back and frame.f_globals.get("__name__") == "genericpath":
        frame = frame.f_back
    return frame.f_code.co_filename.startswith(_SEARCHERS)


def _author_asks_in_a_write() -> bool:
    """Such a temporary file may be meant for a later step, so it must be on the disk."""
    frame = sys._getframe(2)
    while frame.f_back and frame.f_globals.get("__name__") == "tempfile":
        frame = frame.f_back
    return _host.running in ("write", "cleanup") and frame.f_code.co_filename.startswith(SOURCES)


def _connect(path: str, *args: Any, **options: Any) -> Any:
    """SQLite reads files from C, so it gets a copy."""
    connection = sys.modules["_sqlite3"].connect(":memory:", *args, **options)
    with streams.open_file(path, "rb") as file:
        connection.deserialize(file.read())
    connection.execute("PRAGMA query_only = ON")
    return connection
