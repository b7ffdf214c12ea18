"""The exceptions that the package raises. What goes wrong in a run is in its report instead."""

from collections.abc import Sequence
from typing import Any

from ._records import Diagnostic, StepError


class PlanhostError(Exception):
    """The base of the others."""


class Rejected(PlanhostError):
    """A plan did not pass the checker. As text, it is what a model needs to repair the plan."""

    def __init__(self, message: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.diagnostics = list(diagnostics)


class RunFailed(PlanhostError):
    """`Report.raise_for_status` found a run that did not succeed. A tool's exception is its cause."""

    def __init__(self, message: str, error: StepError | None = None) -> None:
        super().__init__(message)
        self.error = error


class ConfigError(PlanhostError):
    """An option, a config file, a plugin, a task or an MCP server cannot be used."""


class JournalError(PlanhostError):
    """The journal cannot be used, or a run in it cannot be treated as asked."""


class Closed(PlanhostError):
    """The host was used after `close`."""

    def __init__(self, message: str = "the host is closed") -> None:
        super().__init__(message)


class Forked(PlanhostError):
    """planhost was used in a child that was forked after a host had been made."""

    def __init__(
        self,
        message: str = "planhost cannot be used in a process that was forked after a host was made: "
        'make the first host after the fork, or use multiprocessing\'s "spawn" method',
    ) -> None:
        super().__init__(message)


_BY_KIND: dict[str, type[Exception]] = {
    "closed": Closed,
    "config": ConfigError,
    "journal": JournalError,
    "usage": ValueError,
}


def from_notice(notice: dict[str, Any]) -> Exception:
    """The exception for an `error` notice."""
    if notice["kind"] == "rejected":
        return Rejected(notice["message"], [Diagnostic(fields) for fields in notice["diagnostics"]])
    return _BY_KIND.get(notice["kind"], PlanhostError)(notice["message"])
