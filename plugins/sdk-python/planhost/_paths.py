"""Makes relative paths start in the run's directory.

`os.chdir` cannot: it refuses a directory that is not itself granted, as when only `out/` inside it is. So the
functions that take a path are wrapped, and everything else in the standard library goes through them.
"""

import builtins
import errno
import functools
import io
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

from wit_world.imports import environment, preopens

_ONE_PATH = ("access", "listdir", "lstat", "mkdir", "open", "readlink", "remove", "rmdir", "stat", "unlink", "utime")
_TWO_PATHS = ("rename", "replace")
_open, _scandir = io.open, os.scandir

# None during the build, which has its own files.
_directory: str | None = None


def enter_run_directory() -> None:
    global _directory
    _directory = environment.initial_cwd() or "/"


def install() -> None:
    """Call before the plugin is imported, which may bind these functions to names of its own."""
    replacements: dict[str, object] = {"chdir": _chdir, "getcwd": lambda: _directory or "/", "scandir": _Listing}
    replacements |= {name: _wrap(getattr(os, name), "path") for name in _ONE_PATH}
    replacements |= {name: _wrap(getattr(os, name), "src", "dst") for name in _TWO_PATHS}
    vars(os).update(replacements)
    vars(io)["open"] = vars(builtins)["open"] = _open_file


def _absolute(path: Any) -> Any:
    if _directory is None or isinstance(path, int) or not (text := os.fsdecode("." if path is None else path)):
        return path
    absolute = os.path.normpath(os.path.join(_directory, text))
    return os.fsencode(absolute) if isinstance(path, bytes) else absolute


def _is_granted(path: Any) -> bool:
    absolute, roots = os.fsdecode(_absolute(path)), []
    for descriptor, root in preopens.get_directories():
        with descriptor:
            roots.append(root.rstrip("/") + "/")
    return f"{absolute}/".startswith(tuple(roots))


@contextmanager
def _naming(*paths: Any) -> Iterator[None]:
    """Errors name the path as it was given, and one outside the grants is refused rather than missing."""
    try:
        yield
    except OSError as error:
        if _directory is None or not paths[0] or isinstance(paths[0], int):
            raise
        if isinstance(error, FileNotFoundError):
            for path in paths:
                if not _is_granted(path):
                    raise PermissionError(errno.EACCES, "it is outside the granted folders", os.fspath(path)) from None
        error.filename = os.fspath(paths[0])
        raise


def _wrap(function: Callable[..., Any], *names: str) -> Callable[..., Any]:
    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if any(key.endswith("dir_fd") and value is not None for key, value in kwargs.items()):
            return function(*args, **kwargs)
        paths = [*args[: len(names)], *(kwargs.pop(name, ".") for name in names[len(args) :])]
        with _naming(*paths):
            return function(*map(_absolute, paths), *args[len(names) :], **kwargs)

    return wrapper


@functools.wraps(_open)
def _open_file(file: Any, *args: Any, **kwargs: Any) -> Any:
    # An opener keeps the file's `name` as it was given.
    if kwargs.get("opener") is None:
        kwargs["opener"] = os.open
    return _open(file, *args, **kwargs)


def _chdir(path: Any) -> None:
    global _directory
    if not stat.S_ISDIR(os.stat(path).st_mode):
        raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), path)
    _directory = os.fsdecode(_absolute(path))


class _Entry:
    """An `os.DirEntry` whose path starts as the listed one did."""

    def __init__(self, entry: Any, parent: Any) -> None:
        self._entry = entry
        self.path = entry.name if isinstance(parent, int) else os.path.join(parent, entry.name)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._entry, name)

    def __fspath__(self) -> Any:
        return self.path


class _Listing:
    """What `os.scandir` returns."""

    def __init__(self, path: Any = None) -> None:
        self._parent = "." if path is None else path
        with _naming(self._parent):
            self._entries = _scandir(_absolute(self._parent))

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> _Entry:
        return _Entry(next(self._entries), self._parent)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._entries.close()
