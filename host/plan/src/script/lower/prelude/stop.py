"""The stop, checkpoints and `finally` blocks. Only a script that has something to clean up uses these."""

from typing import Any, NoReturn

from .calls import _ph_failed, _ph_replay
from .classes import _ph_builtins_isinstance
from .errors import _ph_error, _ph_report, _ph_throw
from .guest import _ph_call, _ph_calls, _ph_checkpoint, _ph_sleep, _ph_stopped

# How many more statements begin with a checkpoint.
_ph_left = 0

# How many `finally` blocks are running.
_ph_depth = 0

# The stop, once it has been raised.
_ph_the_stop: Any = None


def _ph_arm() -> None:
    global _ph_left
    _ph_left = 64


def _ph_stop() -> NoReturn:
    global _ph_the_stop
    _ph_the_stop = _ph_the_stop or _ph_error("KeyboardInterrupt")()
    _ph_replay.clear()
    _ph_throw(_ph_the_stop)


def _ph_pass() -> None:
    global _ph_left
    _ph_left -= 1
    try:
        stopped = _ph_checkpoint(_ph_depth > 0)
    except NotImplementedError:
        # Monty cannot pause inside a callback of its own.
        return
    if stopped:
        _ph_stop()


def _ph_keep_stopping(error: Any) -> None:
    """Raises the stop again where the script would otherwise get past it."""
    if _ph_the_stop is not None and (error is _ph_the_stop or not _ph_depth):
        _ph_stop()


def _ph_enter_finally() -> None:
    global _ph_depth
    _ph_depth += 1
    _ph_arm()


def _ph_leave_finally(pending: Any, escaping: Any) -> None:
    """`pending` was being raised when the block began, and `escaping` is when it ends."""
    global _ph_depth
    _ph_depth -= 1
    _ph_arm()
    _ph_pass()
    if escaping is not None:
        _ph_throw(escaping)
    _ph_keep_stopping(pending)


def _ph_handles__stoppable(error: Any, kinds: Any) -> bool:
    if error is _ph_the_stop or not _ph_builtins_isinstance(error, kinds):
        return False
    _ph_keep_stopping(error)
    return True


def _ph_act__stoppable(site: int, inputs: dict[str, Any]) -> Any:
    if _ph_replay:
        result = _ph_replay[0].take(site, inputs)
    else:
        result = _ph_call(site, inputs, _ph_depth > 0)
        _ph_arm()
    if type(result) is dict:
        return result
    return _ph_stop() if result is None else _ph_failed(result)


def _ph_send__stoppable(calls: list[Any], keep_going: bool) -> Any:
    results = _ph_calls(calls, keep_going, _ph_depth > 0)
    _ph_arm()
    return _ph_stop() if results is None else results


def _ph_wait__stoppable(seconds: float) -> None:
    stopped = _ph_sleep(seconds, _ph_depth > 0)
    _ph_arm()
    if stopped:
        _ph_stop()


def _ph_uncaught__stoppable(error: Any) -> None:
    if error is not _ph_the_stop:
        _ph_report(error)
    if _ph_the_stop is not None:
        _ph_stopped()


def _ph_suppressed(error: Any) -> Any:
    """What is left of an exception that `__exit__` suppresses."""
    return error if error is _ph_the_stop else None
