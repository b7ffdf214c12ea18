"""What the host offers an action."""

import logging
from typing import Literal

from wit_world.imports import host

from ._json import readable

Effect = Literal["pure", "read", "write"]

# What runs now: an action of this effect, a hook, or the module's top level during the build.
running: Effect | Literal["cleanup", "build"] = "build"


def require_call(what: str) -> None:
    """Raises during the build, when there is no host and asking it would trap."""
    if running == "build":
        raise RuntimeError(f"{what} works only inside an action or a hook: a module's top level runs at build time")


def progress(fraction: float, message: str = "") -> None:
    """Tells how far the action has come, from 0 to 1."""
    require_call("progress()")
    host.progress(float(fraction), readable(message))


def setting(key: str) -> str | None:
    """One of the operator's settings for this plugin."""
    require_call("setting()")
    return host.setting(readable(key))


def call_key() -> str:
    """An idempotency key: it names this call, and stays the same through a retry or a resume."""
    require_call("call_key()")
    return host.call_key()


class LogHandler(logging.Handler):
    """Sends the standard `logging` module's records to the step's log."""

    _LEVELS = (
        (logging.ERROR, host.Level.ERROR),
        (logging.WARNING, host.Level.WARN),
        (logging.INFO, host.Level.INFO),
    )

    def emit(self, record: logging.LogRecord) -> None:
        if running != "build":
            level = next((level for least, level in self._LEVELS if record.levelno >= least), host.Level.DEBUG)
            host.log(level, readable(self.format(record)))
