"""A run in the background."""

from collections.abc import AsyncIterator, Iterator

from ._records import Event
from ._report import Report
from ._runtime.request import Request


class Run:
    """A run that `Scope.start` has begun. It goes on if this is dropped, or if a wait for it is interrupted.

    Attributes:
        id: The id that its report will have.
    """

    def __init__(self, request: Request) -> None:
        self._request = request
        self.id: str = request.run_id or request.value()["run_id"]

    def __repr__(self) -> str:
        return f"<planhost.Run {self.id}>"

    @property
    def done(self) -> bool:
        """Whether it has ended and cleaned up, or is suspended."""
        return self._request.has_ended()

    def cancel(self) -> None:
        """Stops the calls in flight, and starts no other. `finally` and the hooks still run."""
        self._request.cancel()

    def events(self) -> Iterator[Event]:
        """Its events from the start, until it ends. Each is given once, so they suit one reader."""
        return self._request.events()

    def aevents(self) -> AsyncIterator[Event]:
        """As `events`, for `async for`."""
        return self._request.aevents()

    def report(self) -> Report:
        """Waits until it is `done`."""
        self._request.wait(self._request.has_ended)
        return Report(self._request.value(), self._request.raised)

    async def areport(self) -> Report:
        """As `report`, for asyncio."""
        await self._request.await_until(self._request.has_ended)
        return self.report()
