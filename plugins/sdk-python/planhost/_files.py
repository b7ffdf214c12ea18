"""Shows the bundle as read-only files.

The few functions that all of Python reads files with are replaced. So the ordinary import system finds the bundle's
modules, and `pathlib`, `importlib.resources`, `importlib.metadata` and `pkgutil` need no help of their own.
"""

import builtins
import errno
import io
import linecache
import os
import re
import stat
import sys
import tokenize
from collections.abc import Callable, Iterator
from typing import IO, Any, Self

from . import _bundle
from ._bundle import Folder

# A ZIP archive cannot hold a date before 1980.
_MODIFIED = 1_000_000_000
_SYSTEM_DATA = re.compile(r"/(etc|usr)/(.*/)?(zoneinfo|localtime|timezone|mime\.types|locale)(/|$)")
_SEARCHERS = (_bundle.PACKAGES, _bundle.VENV, *(f"{_bundle.STANDARD}/{name}" for name in ("zoneinfo", "mimetypes")))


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
            if self._bundled is _stat and _is_search_for_system_data(path):
                raise _error(errno.ENOENT, path)
        return self.__wrapped__(*args, **options)


def install() -> None:
    """Replaces the functions, in every module that already holds one."""
    posix, core_io = sys.modules["posix"], sys.modules["_io"]
    stand_ins: dict[str, Any] = {"stat": _stat, "lstat": _stat, "listdir": _list, "scandir": _Scan, "access": _access}
    for name, bundled in stand_ins.items():
        real = getattr(os, name)
        vars(os)[name] = vars(posix)[name] = routed = _Routed(real, bundled)
        for supported in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            if real in supported:
                supported.add(routed)

    opener = _Routed(open, _open, "file")
    vars(builtins)["open"] = vars(io)["open"] = vars(tokenize)["_builtin_open"] = opener
    vars(io)["open_code"] = vars(core_io)["open_code"] = _Routed(io.open_code, lambda path: _open(path, "rb"))

    sqlite = __import__("_sqlite3")
    vars(sqlite)["connect"] = _Routed(sqlite.connect, _connect, "database")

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


def _error(number: int, path: str) -> OSError:
    return OSError(number, os.strerror(number), path)


def _find(path: str) -> Folder | bytes:
    found = _bundle.find(path)
    if found is None:
        raise _error(errno.ENOENT, path)
    return found


def _read(path: str) -> bytes:
    found = _find(path)
    if isinstance(found, dict):
        raise _error(errno.EISDIR, path)
    return _bundle.contents(found)


def _stat(path: str, **_: object) -> os.stat_result:
    found = _find(path)
    mode, size = (stat.S_IFDIR | 0o555, 0) if isinstance(found, dict) else (stat.S_IFREG | 0o444, _bundle.size(found))
    times = dict.fromkeys(("st_atime_ns", "st_mtime_ns", "st_ctime_ns"), _MODIFIED * 10**9)
    return os.stat_result((mode, id(found), 0, 1, 0, 0, size, _MODIFIED, _MODIFIED, _MODIFIED), times)


def _access(path: str, mode: int, **_: object) -> bool:
    return _bundle.find(path) is not None and not mode & os.W_OK


def _list(path: str) -> list[str]:
    found = _find(path)
    if isinstance(found, bytes):
        raise _error(errno.ENOTDIR, path)
    return list(found)


class _Contents(io.BytesIO):
    name: str
    mode = "rb"


def _open(
    path: str,
    mode: str = "r",
    buffering: int = -1,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    closefd: bool = True,
    opener: object = None,
) -> IO[Any]:
    if set(mode) - set("rbt"):
        raise _error(errno.EROFS, path)
    raw = _Contents(_read(path))
    raw.name = path
    binary = io.BufferedReader(raw)
    return binary if "b" in mode else io.TextIOWrapper(binary, encoding, errors, newline)


def _connect(path: str, *args: Any, **options: Any) -> Any:
    """SQLite reads files from C, so it gets a copy."""
    connection = sys.modules["_sqlite3"].connect(":memory:", *args, **options)
    connection.deserialize(_read(path))
    connection.execute("PRAGMA query_only = ON")
    return connection


class _Entry:
    """As `os.DirEntry`."""

    def __init__(self, folder: str, name: str) -> None:
        self.name, self.path = name, os.path.join(folder, name)

    def __fspath__(self) -> str:
        return self.path

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return isinstance(_bundle.find(self.path), dict)

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return not self.is_dir()

    def is_symlink(self) -> bool:
        return False

    def is_junction(self) -> bool:
        return False

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return _stat(self.path)

    def inode(self) -> int:
        return self.stat().st_ino


class _Scan(Iterator[_Entry]):
    """As what `os.scandir` returns."""

    def __init__(self, path: str) -> None:
        self._entries = iter([_Entry(path, name) for name in _list(path)])

    def __next__(self) -> _Entry:
        return next(self._entries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._entries = iter(())
