"""Event loops for the async functions of a run whose caller has none to offer."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from contextvars import ContextVar

_loops: list[asyncio.AbstractEventLoop] = []
_lock = threading.Lock()
# A function on one of these loops may block it with a run of its own. That run then gets the next loop.
_first_free = ContextVar("planhost_first_free_loop", default=0)


def submit(work: Callable[[], Awaitable[None]], preferred: asyncio.AbstractEventLoop | None) -> Callable[[], object]:
    """Starts `work` as a task with this thread's context variables, and gives the function that cancels it."""
    index = _first_free.get()
    loop = preferred if preferred and preferred.is_running() else _background(index)

    async def run() -> None:
        if loop is not preferred:
            _first_free.set(index + 1)
        await work()

    return asyncio.run_coroutine_threadsafe(run(), loop).cancel


def _background(index: int) -> asyncio.AbstractEventLoop:
    """The loops last as long as the process, since a client that a tool keeps is bound to its loop."""
    with _lock:
        while len(_loops) <= index:
            loop = asyncio.new_event_loop()
            threading.Thread(target=loop.run_forever, name="planhost-loop", daemon=True).start()
            _loops.append(loop)
        return _loops[index]
