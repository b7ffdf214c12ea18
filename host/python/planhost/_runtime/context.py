"""What a tool can do during its call: log, report progress, register cleanup."""

import itertools
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Literal, ParamSpec

from .. import _native
from .request import Request

P = ParamSpec("P")
_hook_numbers = itertools.count(1)


def readable(text: object) -> str:
    """Text that the host can take, with any lone surrogate spelt out."""
    return str(text).encode(errors="backslashreplace").decode()


class Context:
    """A tool gets it in a parameter that is annotated `Context`. It is of use only until the call ends.

    Attributes:
        call_key: Names this call, and stays the same when it is retried or resumed: an idempotency key.
    """

    def __init__(self, native: _native.Connection, ticket: int, request: Request | None, call_key: str) -> None:
        self.call_key = call_key
        self._native, self._ticket, self._request = native, ticket, request

    @property
    def cancelled(self) -> bool:
        """Whether the run was cancelled or the call's time is up. A plain function should then return."""
        return self._native.is_stopped(self._ticket)

    def log(self, message: object, level: Literal["debug", "info", "warn", "error"] = "info") -> None:
        """Adds a line to the run's events and journal. A warning is in the report too."""
        self._native.log(self._ticket, level, readable(message))

    def progress(self, fraction: float, message: str = "") -> None:
        """Tells how far the call is, from 0 to 1."""
        self._native.progress(self._ticket, fraction, readable(message))

    def defer(self, function: Callable[P, object], /, *args: P.args, **kwargs: P.kwargs) -> None:
        """Has `function`, which may be async, called when this call fails, or else when the run ends."""
        self._register(function, partial(function, *args, **kwargs), only_on_failure=False)

    def undo(self, function: Callable[P, object], /, *args: P.args, **kwargs: P.kwargs) -> None:
        """As `defer`, but only if this call or the run does not succeed."""
        self._register(function, partial(function, *args, **kwargs), only_on_failure=True)

    def _register(self, function: object, hook: Callable[[], object], *, only_on_failure: bool) -> None:
        number, label = next(_hook_numbers), getattr(function, "__name__", type(function).__name__)
        hooks = self._request.hooks if self._request else {}
        hooks[number] = hook
        refusal = self._native.defer(self._ticket, number, readable(label), only_on_failure)
        if refusal is None:
            return
        from .._kit._failure import Failure

        # The call has failed, so the hook is due, and the host will not ask for it.
        hooks.pop(number, None)
        if isinstance(cleaning := hook(), Awaitable):
            from . import loops

            loops.submit(lambda: cleaning, self._request.loop if self._request else None)
        raise Failure(*refusal)
