"""Open files of the bundle, and their descriptors."""

import errno
import io
import itertools
import os
from collections.abc import Callable
from typing import IO, Any

from .. import _bundle
from . import folders

# Far above any that the C library gives out.
FIRST_DESCRIPTOR = 1 << 24

_FLAGS = {"r": 0, "w": os.O_CREAT | os.O_TRUNC, "x": os.O_CREAT | os.O_EXCL, "a": os.O_CREAT | os.O_APPEND}
_numbers = itertools.count(FIRST_DESCRIPTOR)


class _Opened:
    """What a descriptor stands for."""

    def __init__(self, entry: bytes | bytearray, flags: int) -> None:
        self.entry, self.appends, self.position = entry, bool(flags & os.O_APPEND), 0
        self.contents = entry if isinstance(entry, bytearray) else bytearray(_bundle.contents(entry))
        self.is_writable = _writes(flags)


_opened: dict[int, _Opened] = {}


def open_descriptor(path: str, flags: int, mode: int = 0, **_: object) -> int:
    entry = _bundle.find(path)
    if isinstance(entry, dict):
        raise folders.error(errno.EISDIR, path)
    if entry is not None and flags & os.O_EXCL:
        raise folders.error(errno.EEXIST, path)
    if entry is None and not flags & os.O_CREAT:
        raise folders.error(errno.ENOENT, path)
    if entry is None or _writes(flags):
        folder, name = folders.place_to_change(path)
        folder[name] = entry = entry if isinstance(entry, bytearray) else bytearray()
        if flags & os.O_TRUNC:
            entry.clear()
    descriptor = next(_numbers)
    _opened[descriptor] = _Opened(entry, flags)
    return descriptor


def close(descriptor: int) -> None:
    _find(descriptor)
    del _opened[descriptor]


def status(descriptor: int) -> os.stat_result:
    return folders.status_of(_find(descriptor).entry)


def sync(descriptor: int) -> None:
    _find(descriptor)


def read(descriptor: int, size: int) -> bytes:
    file = _find(descriptor)
    data = bytes(file.contents[file.position : file.position + size])
    file.position += len(data)
    return data


def write(descriptor: int, data: Any) -> int:
    file, data = _find(descriptor), bytes(data)
    if not file.is_writable:
        raise OSError(errno.EBADF, os.strerror(errno.EBADF))
    start = len(file.contents) if file.appends else file.position
    file.contents += bytes(max(start - len(file.contents), 0))
    file.position = start + len(data)
    file.contents[start : file.position] = data
    return len(data)


def open_file(
    file: str | int,
    mode: str = "r",
    buffering: int = -1,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    closefd: bool = True,
    opener: Callable[[str, int], int] | None = None,
) -> IO[Any]:
    """As the built-in `open`."""
    kind = mode.strip("bt+")
    if kind not in _FLAGS:
        raise ValueError(f"invalid mode: {mode!r}")
    flags = _FLAGS[kind] | (os.O_RDWR if "+" in mode else os.O_RDONLY if kind == "r" else os.O_WRONLY)
    raw = _Raw(file if isinstance(file, int) else (opener or open_descriptor)(file, flags), closefd)
    raw.name, raw.mode = file, f"{kind}b{'+' * ('+' in mode)}"
    if kind == "a":
        raw.seek(0, os.SEEK_END)
    buffered: Any = io.BufferedRandom if "+" in mode else io.BufferedReader if kind == "r" else io.BufferedWriter
    binary: IO[bytes] = buffered(raw) if buffering else raw  # type: ignore[assignment]
    if "b" in mode:
        return binary
    text = io.TextIOWrapper(binary, encoding, errors, newline, line_buffering=buffering == 1)
    vars(text)["mode"] = mode
    return text


def _writes(flags: int) -> bool:
    return flags & (os.O_RDONLY | os.O_WRONLY | os.O_RDWR) != os.O_RDONLY


def _find(descriptor: int) -> _Opened:
    if descriptor not in _opened:
        raise OSError(errno.EBADF, os.strerror(errno.EBADF))
    return _opened[descriptor]


class _Raw(io.RawIOBase):
    """As `io.FileIO`."""

    name: str | int
    mode: str

    def __init__(self, descriptor: int, owns_descriptor: bool) -> None:
        self._descriptor, self._owns_descriptor = descriptor, owns_descriptor
        self._file = _find(descriptor)

    def fileno(self) -> int:
        return self._descriptor

    def readable(self) -> bool:
        return True

    def writable(self) -> bool:
        return self._file.is_writable

    def seekable(self) -> bool:
        return True

    def readall(self) -> bytes:
        return read(self._descriptor, len(self._file.contents))

    def readinto(self, buffer: Any) -> int:
        data = read(self._descriptor, len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def write(self, data: Any) -> int:
        return write(self._descriptor, data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._file.position, len(self._file.contents))[whence]
        if position < 0:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
        self._file.position = position
        return position

    def truncate(self, size: int | None = None) -> int:
        size = self._file.position if size is None else size
        self._file.contents[size:] = bytes(max(size - len(self._file.contents), 0))
        return size

    def close(self) -> None:
        if self._owns_descriptor:
            _opened.pop(self._descriptor, None)
        super().close()
