"""Turns an exception that nothing caught into a failure, with its backtrace."""

import errno
import os
import traceback
from itertools import groupby

from . import _bundle
from ._failure import Failure

_IO_CODES = {
    errno.ENOENT: "not-found",
    errno.EACCES: "permission-denied",
    errno.EPERM: "permission-denied",
    errno.EROFS: "permission-denied",
    errno.EEXIST: "already-exists",
    errno.EISDIR: "is-a-directory",
    errno.ENOTDIR: "not-a-directory",
    errno.ENOSPC: "disk-full",
    errno.EDQUOT: "disk-full",
}
_FRAMES = 32
_KIT_FILES = (f"{os.path.dirname(__file__)}/", "<frozen importlib", f"{_bundle.FIRST_STANDARD}/importlib/__init__.py")


def as_failure(error: BaseException) -> Failure:
    """What the host is told of an exception that nothing caught."""
    if isinstance(error, Failure):
        return error
    frames = _frames(error)
    backtrace = [{"function": function, "file": file, "line": line} for function, file, line in frames]
    if isinstance(error, OSError) and error.errno is not None:
        code = _IO_CODES.get(error.errno, "io-error")
        if error.filename is None:
            return Failure(code, str(error.strerror), details={"backtrace": backtrace})
        path = str(error.filename)
        return Failure(code, f"{path}: {error.strerror}", details={"path": path, "backtrace": backtrace})
    kind = type(error).__name__
    place = next((f" (at {file}:{line} in {function})" for function, file, line in frames if _is_own(file)), "")
    return Failure("exception", f"{kind}: {error}{place}", details={"type": kind, "backtrace": backtrace})


def is_kit_file(file: str) -> bool:
    """Whether frames in this file would only be in the author's way."""
    return file.startswith(_KIT_FILES)


def _is_own(file: str) -> bool:
    return file.startswith("src/")


def _frames(error: BaseException) -> list[tuple[str, str, int]]:
    """Innermost first, and a recursion once. Of too many, a library's outer frames go before any of the author's."""
    walked = [
        (frame.f_code.co_qualname, _bundle.shown(frame.f_code.co_filename), line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not is_kit_file(frame.f_code.co_filename)
    ]
    frames = [frame for frame, _ in groupby(reversed(walked))]
    by_worth = sorted(range(len(frames)), key=lambda index: index > 0 and not _is_own(frames[index][1]))
    return [frames[index] for index in sorted(by_worth[:_FRAMES])]
