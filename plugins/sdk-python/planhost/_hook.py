"""Cleanup hooks."""

import inspect
from collections.abc import Callable
from typing import Any, Generic, ParamSpec

from wit_world.imports import host

from . import _host
from ._json import dumps, wire_name

P = ParamSpec("P")


class Hook(Generic[P]):
    """A function that the host can be asked to call later, in a fresh instance. `Plugin.cleanup` makes one."""

    def __init__(self, function: Callable[P, object]) -> None:
        self._function = function
        self._signature = inspect.signature(function)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> None:
        """Calls the function now."""
        self._function(*args, **kwargs)

    def defer(self, *args: P.args, **kwargs: P.kwargs) -> None:
        """Has the function called when this call fails, or else when the run ends. Defer first, then acquire."""
        host.defer(self._token(args, kwargs), host.Trigger.ALWAYS)

    def defer_on_failure(self, *args: P.args, **kwargs: P.kwargs) -> None:
        """As `defer`, but only if this call or the run does not succeed: an undo."""
        host.defer(self._token(args, kwargs), host.Trigger.ON_FAILURE)

    def dismiss(self, *args: P.args, **kwargs: P.kwargs) -> None:
        """Withdraws the newest call with these arguments that this plugin deferred in this run."""
        host.dismiss(self._token(args, kwargs))

    def _token(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
        if _host.running != "write":
            raise RuntimeError("only a `write` action may defer or dismiss a hook")
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return dumps({self._function.__name__: {wire_name(name): value for name, value in bound.arguments.items()}})
