"""`with` and `contextlib`."""

from collections.abc import Callable
from typing import Any

from .errors import _ph_caught, _ph_handles, _ph_throw
from .functions import _ph_named_like
from .iterators import _ph_end


def _ph_exit_arguments(error: Any) -> Any:
    return (None, None, None) if error is None else (type(error), error, None)


class _PhGeneratorContext:
    def __init__(self, generator: Any) -> None:
        self.step = generator.step

    def __enter__(self) -> Any:
        value = self.step()
        if value is _ph_end:
            raise RuntimeError("generator didn't yield")
        return value

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> bool:
        if self.step(error) is not _ph_end:
            raise RuntimeError("generator didn't stop")
        return True

    __aenter__ = __enter__
    __aexit__ = __exit__


def _ph_contextlib_contextmanager(function: Callable[..., Any]) -> Any:
    return _ph_named_like(function, lambda *args, **keywords: _PhGeneratorContext(function(*args, **keywords)))


_ph_contextlib_asynccontextmanager = _ph_contextlib_contextmanager


class _PhContext:
    def __init__(self, value: Any, leave: Callable[[Any], Any]) -> None:
        self.value = value
        self.leave = leave

    def __enter__(self) -> Any:
        return self.value

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> Any:
        return self.leave(error)


def _ph_contextlib_suppress(*kinds: Any) -> _PhContext:
    return _PhContext(None, lambda error: error is not None and _ph_handles(error, kinds))


def _ph_contextlib_nullcontext(enter_result: Any = None) -> _PhContext:
    return _PhContext(enter_result, lambda _: False)


def _ph_contextlib_closing(thing: Any) -> _PhContext:
    return _PhContext(thing, lambda _: thing.close() and False)


class _ph_contextlib_ExitStack:
    def __init__(self) -> None:
        self.exits: list[Callable[[Any], Any]] = []

    def __enter__(self) -> Any:
        return self

    def enter_context(self, manager: Any) -> Any:
        value = manager.__enter__()
        self.exits.append(lambda error: manager.__exit__(*_ph_exit_arguments(error)))
        return value

    def callback(self, function: Any, /, *args: Any, **keywords: Any) -> Any:
        self.exits.append(lambda _: function(*args, **keywords) and False)
        return function

    def pop_all(self) -> Any:
        moved = _ph_contextlib_ExitStack()
        moved.exits, self.exits = self.exits, []
        return moved

    def close(self) -> None:
        self.__exit__(None, None, None)

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> bool:
        while self.exits:
            try:
                if self.exits.pop()(error):
                    error = None
            except BaseException as carrier:
                error = _ph_caught(carrier, 0)
        if error is not None:
            _ph_throw(error)
        return True
