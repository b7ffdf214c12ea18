"""One request to the native host, and waiting for it in a thread or in a task."""

import contextvars
import itertools
import threading
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from .. import _errors, _native
from .._options import Person
from .._records import Event

if TYPE_CHECKING:
    import asyncio

_ids = itertools.count(1)


class Request:
    """The thread for notices gives it its events and its end, and wakes whoever waits.

    Attributes:
        kept: What must last as long as it does, such as its host, which closes when nothing refers to it.
        variables: The caller's context variables, which the run's functions see.
        loop: Where the run's async functions run, if the caller has an event loop to offer.
        hooks: The cleanup that the run's tools have registered, by number.
        raised: The latest exceptions of the run's tools, by message.
    """

    def __init__(self, native: _native.Connection, owner: object, send: "Callable[[Request], None]") -> None:
        self.id = next(_ids)
        self.kept = [owner]
        self.variables = contextvars.copy_context()
        self.loop: asyncio.AbstractEventLoop | None = None
        self.ask: Person | None = None
        self.on_event: Callable[[Event], object] | None = None
        self.hooks: dict[int, Callable[[], object]] = {}
        self.raised: dict[str, BaseException] = {}
        self.run_id: str | None = None
        self.end: dict[str, Any] | None = None
        self._native = native
        self._send = send
        self._events: deque[dict[str, Any]] = deque()
        self._wakers: deque[Callable[[], object]] = deque()

    def send(self) -> None:
        self._send(self)

    def cancel(self) -> None:
        self._refuse_forked()
        self._native.cancel(self.id)

    def receive(self, notice: dict[str, Any]) -> None:
        if notice["type"] == "event":
            self._events.append(notice["event"])
        elif notice["type"] == "started":
            self.run_id = notice["run_id"]
        else:
            self.hooks.clear()
            self.end = notice
        while self._wakers:
            self._wakers.popleft()()

    def has_ended(self) -> bool:
        return self.end is not None

    def has_started(self) -> bool:
        return self.run_id is not None or self.has_ended()

    def result(self) -> Any:
        """Sends it, and waits for its end."""
        with self._attended():
            for event in self.events():
                if self.on_event:
                    self.on_event(event)
        return self.value()

    async def aresult(self) -> Any:
        async with self._attended_by_task():
            while not self.has_ended() or self._events:
                await self.await_until(self._has_news)
                for event in self._take_events():
                    if self.on_event and isinstance(handled := self.on_event(event), Awaitable):
                        await handled
        return self.value()

    def start(self) -> None:
        """Sends it, and waits until its run has an id."""
        with self._attended():
            self.wait(self.has_started)

    async def astart(self) -> None:
        async with self._attended_by_task():
            await self.await_until(self.has_started)

    @contextmanager
    def _attended(self) -> Iterator[None]:
        """After any exception in the block, such as Ctrl-C, the run is cancelled and cleans up."""
        self.send()
        try:
            yield
        except BaseException:
            self.cancel()
            self.wait(self.has_ended)
            raise

    @asynccontextmanager
    async def _attended_by_task(self) -> AsyncIterator[None]:
        import asyncio

        self.loop = asyncio.get_running_loop()
        self.send()
        try:
            yield
        except BaseException as error:
            self.cancel()
            if not isinstance(error, GeneratorExit):
                await self.await_until(self.has_ended)
            raise

    def value(self) -> Any:
        assert self.end is not None
        if self.end["type"] == "error":
            raise _errors.from_notice(self.end)
        return self.end["value"]

    def events(self) -> Iterator[Event]:
        while not self.has_ended() or self._events:
            self.wait(self._has_news)
            yield from self._take_events()

    async def aevents(self) -> AsyncIterator[Event]:
        while not self.has_ended() or self._events:
            await self.await_until(self._has_news)
            for event in self._take_events():
                yield event

    def wait(self, is_ready: Callable[[], bool]) -> None:
        self._refuse_forked()
        while not is_ready():
            asleep = threading.Lock()
            asleep.acquire()
            self._wakers.append(asleep.release)
            if not is_ready():
                asleep.acquire()

    async def await_until(self, is_ready: Callable[[], bool]) -> None:
        import asyncio

        self._refuse_forked()
        loop, woken = asyncio.get_running_loop(), asyncio.Event()

        def wake() -> None:
            # The loop may have been closed since.
            with suppress(RuntimeError):
                loop.call_soon_threadsafe(woken.set)

        while not is_ready():
            woken.clear()
            self._wakers.append(wake)
            if not is_ready():
                await woken.wait()

    def _has_news(self) -> bool:
        return self.has_ended() or bool(self._events)

    def _take_events(self) -> Iterator[Event]:
        while self._events:
            yield Event(self._events.popleft())

    def _refuse_forked(self) -> None:
        if self._native.is_forked():
            raise _errors.Forked
