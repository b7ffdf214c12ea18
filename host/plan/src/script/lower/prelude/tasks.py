"""`asyncio`, with everything happening one by one."""

from collections.abc import Callable
from typing import Any

from .calls import _ph_wait
from .errors import _ph_caught, _ph_error, _ph_handles, _ph_throw
from .functions import _ph_named_like
from .iterators import _ph_end
from .overlap import _ph_overlap, _ph_width


class _PhAwaitable:
    """A call that is made when it is awaited. One that `overlaps` changes nothing."""

    def __init__(self, run: Callable[[], Any], overlaps: bool, catches: bool) -> None:
        self.run, self.overlaps, self.catches = run, overlaps, catches
        self.value = _ph_end
        self.error: Any = None

    def result(self) -> Any:
        if self.error is not None:
            _ph_throw(self.error)
        if self.value is _ph_end:
            run, self.run = self.run, _ph_spent
            self.value = _ph_await(run())
        return self.value

    def exception(self) -> Any:
        return self.error

    def done(self) -> bool:
        return self.run is _ph_spent


def _ph_spent() -> None:
    raise RuntimeError("cannot reuse already awaited coroutine")


def _ph_await(value: Any) -> Any:
    return value.result() if type(value) is _PhAwaitable else value


def _ph_later(overlaps: bool, catches: bool, function: Any, /, *args: Any, **keywords: Any) -> _PhAwaitable:
    return _PhAwaitable(lambda: function(*args, **keywords), overlaps, catches)


def _ph_async(overlaps: bool, catches: bool) -> Callable[[Any], Any]:
    return lambda function: _ph_named_like(
        function, lambda *args, **keywords: _ph_later(overlaps, catches, function, *args, **keywords)
    )


def _ph_outcome(run: Callable[[], Any]) -> Any:
    """Gives `(value, None)` or `(None, error)`. Only a script that asks for exceptions catches them."""
    return run(), None


def _ph_outcome__catching(run: Callable[[], Any]) -> Any:
    try:
        return run(), None
    except BaseException as carrier:
        error = _ph_caught(carrier, 0)
    if not _ph_handles(error, _ph_error("Exception")):
        _ph_throw(error)
    return None, error


def _ph_asyncio_gather(*items: Any, return_exceptions: bool = False) -> list[Any]:
    overlaps = all([type(it) is _PhAwaitable and it.overlaps and not it.done() for it in items])

    def element(item: Any) -> list[Any]:
        def run() -> Any:
            return _ph_await(item.run() if overlaps else item)

        if not return_exceptions:
            return [run()]
        value, error = _ph_outcome(run)
        return [value if error is None else error]

    if not overlaps:
        return [element(item)[0] for item in items]
    return _ph_overlap(items, element, return_exceptions or any([it.catches for it in items]))


def _ph_asyncio_create_task(coroutine: Any, *, name: Any = None) -> _PhAwaitable:
    task = _PhAwaitable(_ph_spent, False, False)
    task.value, task.error = _ph_outcome(lambda: _ph_await(coroutine))
    return task


def _ph_asyncio_as_completed(items: Any) -> Any:
    return iter(list(items))


def _ph_asyncio_to_thread(function: Any, /, *args: Any, **keywords: Any) -> _PhAwaitable:
    return _ph_later(False, False, function, *args, **keywords)


def _ph_asyncio_sleep(delay: float, result: Any = None) -> Any:
    if delay > 0:
        _ph_wait(delay)
    return result


def _ph_asyncio_run(main: Any, *, debug: Any = None) -> Any:
    return main


def _ph_asyncio_run__awaiting(main: Any, *, debug: Any = None) -> Any:
    return _ph_await(main)


class _ph_asyncio_Semaphore:
    def __init__(self, value: int = 1) -> None:
        _ph_width[0] = max(1, min(_ph_width[0], value))

    def acquire(self) -> bool:
        return True

    def release(self) -> None:
        pass

    def locked(self) -> bool:
        return False

    def __aenter__(self) -> None:
        pass

    def __aexit__(self, *error: Any) -> None:
        pass


_ph_asyncio_BoundedSemaphore = _ph_asyncio_Semaphore
_ph_asyncio_Lock = _ph_asyncio_Semaphore
_ph_asyncio_Task = _PhAwaitable
_ph_asyncio_ensure_future = _ph_asyncio_create_task
