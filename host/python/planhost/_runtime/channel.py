"""The way to a host or to one of its scopes."""

from typing import Any

from .._options import RunOptions
from .._report import Report
from .connection import Connection
from .request import Request


class Channel:
    """Makes one scope's requests. What it names in the native host lasts as long as it does."""

    def __init__(self, connection: Connection, scope: int | None = None, host: "Channel | None" = None) -> None:
        self.connection, self._scope, self._host = connection, scope, host

    def request(self, method: str, /, **params: Any) -> Request:
        return self.connection.request(self, method, {"scope": self._scope, **params})

    def run_request(self, method: str, options: RunOptions, /, **params: Any) -> Request:
        """A request that leads to a run."""
        if unknown := options.keys() - RunOptions.__optional_keys__:
            raise TypeError(f"a run has no option `{min(unknown)}`; give a plan's inputs as `inputs={{...}}`")
        ask, on_event = options.get("ask"), options.get("on_event")
        flags = {"step_outputs": bool(options.get("step_outputs")), "ask": bool(ask), "events": bool(on_event)}
        request = self.request(method, **(flags | params))
        request.ask, request.on_event = ask, on_event
        return request


def report_of(request: Request) -> Report:
    return Report(request.result(), request.raised)


async def areport_of(request: Request) -> Report:
    return Report(await request.aresult(), request.raised)
