"""The functions of `os` that take a path, for paths in the bundle. Only its temporary folder can be changed."""

import errno
import os
import stat
from collections.abc import Iterator
from typing import Self

from .. import _bundle
from .._bundle import Entry, Folder

# A ZIP archive cannot hold a date before 1980.
_MODIFIED = 1_000_000_000


def error(number: int, path: str) -> OSError:
    return OSError(number, os.strerror(number), path)


def find(path: str) -> Entry:
    found = _bundle.find(path)
    if found is None:
        raise error(errno.ENOENT, path)
    return found


def place_to_change(path: str) -> tuple[Folder, str]:
    """The folder that holds the path, and its name there."""
    parent, name = os.path.split(os.path.normpath(path))
    if not _is_temporary(parent):
        raise error(errno.EROFS, path)
    return _folder(parent), name


def status(path: str, **_: object) -> os.stat_result:
    return status_of(find(path))


def status_of(entry: Entry) -> os.stat_result:
    mode, size = (stat.S_IFDIR | 0o755, 0) if isinstance(entry, dict) else (stat.S_IFREG | 0o644, _bundle.size(entry))
    times = dict.fromkeys(("st_atime_ns", "st_mtime_ns", "st_ctime_ns"), _MODIFIED * 10**9)
    return os.stat_result((mode, id(entry), 0, 1, 0, 0, size, _MODIFIED, _MODIFIED, _MODIFIED), times)


def access(path: str, mode: int, **_: object) -> bool:
    return _bundle.find(path) is not None and (_is_temporary(path) or not mode & os.W_OK)


def names(path: str) -> list[str]:
    return list(_folder(path))


def set_attributes(path: str, *_: object, **__: object) -> None:
    """The bundle keeps no modes or times."""
    find(path)


def make(path: str, *_: object, **__: object) -> None:
    if _bundle.find(path) is not None:
        raise error(errno.EEXIST, path)
    folder, name = place_to_change(path)
    folder[name] = {}


def remove_file(path: str, **_: object) -> None:
    if isinstance(find(path), dict):
        raise error(errno.EISDIR, path)
    folder, name = place_to_change(path)
    del folder[name]


def remove_folder(path: str, **_: object) -> None:
    if _folder(path):
        raise error(errno.ENOTEMPTY, path)
    folder, name = place_to_change(path)
    del folder[name]


def move(path: str, target: str | os.PathLike[str], **_: object) -> None:
    entry, new_path = find(path), os.fsdecode(target)
    if not _bundle.covers(new_path):
        raise error(errno.EXDEV, path)
    (old, old_name), (new, new_name) = place_to_change(path), place_to_change(new_path)
    replaced = new.get(new_name, entry)
    if replaced is not entry:
        (remove_folder if isinstance(entry, dict) else remove_file)(new_path)
    new[new_name] = old.pop(old_name)


def _is_temporary(path: str) -> bool:
    return f"{os.path.normpath(path)}/".startswith(f"{_bundle.TEMPORARY}/")


def _folder(path: str) -> Folder:
    found = find(path)
    if not isinstance(found, dict):
        raise error(errno.ENOTDIR, path)
    return found


class _Found:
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
        return status(self.path)

    def inode(self) -> int:
        return self.stat().st_ino


class Scan(Iterator[_Found]):
    """As what `os.scandir` returns."""

    def __init__(self, path: str) -> None:
        self._entries = iter([_Found(path, name) for name in names(path)])

    def __next__(self) -> _Found:
        return next(self._entries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._entries = iter(())
