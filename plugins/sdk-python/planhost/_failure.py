"""How an action fails."""

import errno
import traceback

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
_FRAMES = 20
# The build mounts each folder of modules at a root of its own, and the project's `src` here.
SOURCES = "/0/"


class Failure(Exception):
    """A failure, with a code that plans can act on.

    Args:
        code: Stable and machine-readable, such as `not-found`.
        message: For people.
        retryable: Whether the same call may succeed later.
        retry_after: The seconds to wait before that. Implies `retryable`.
        details: Data for the plan's fallback steps and the report.
    """

    def __init__(
        self,
        code: str,
        message: str,
        *,
        retryable: bool = False,
        retry_after: float | None = None,
        details: object = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.retryable = retryable or retry_after is not None
        self.retry_after = retry_after
        self.details = details


def as_failure(error: BaseException) -> Failure:
    """What the host is told of an exception that nothing caught."""
    if isinstance(error, Failure):
        return error
    if isinstance(error, OSError) and error.errno is not None:
        code = _IO_CODES.get(error.errno, "io-error")
        if error.filename is None:
            return Failure(code, str(error.strerror))
        path = str(error.filename)
        return Failure(code, f"{path}: {error.strerror}", details={"path": path})
    kind, frames = type(error).__name__, _frames(error)
    place = next((f" (at {frame})" for frame in reversed(frames) if frame.startswith("src/")), "")
    return Failure("exception", f"{kind}: {error}{place}", details={"type": kind, "stack": frames[-_FRAMES:]})


def _frames(error: BaseException) -> list[str]:
    """All frames but the kit's, innermost last."""
    frames = []
    for frame, line in traceback.walk_tb(error.__traceback__):
        if frame.f_globals.get("__package__") != __package__:
            file = frame.f_code.co_filename
            shown = f"src/{file.removeprefix(SOURCES)}" if file.startswith(SOURCES) else file.split("/", 2)[-1]
            frames.append(f"{shown}:{line} in {frame.f_code.co_name}")
    return frames
