"""What the host is told when a program's function returns or raises."""

import logging
import traceback
from collections.abc import Mapping

from .._kit._failure import Failure
from .._options import Reply
from .context import readable

_PACKAGE = __name__.partition(".")[0]
_MAX_TRACEBACK = 8000


class _UnfitReply(TypeError):
    """Its message names only a type, so a model may read it."""


def failure(error: BaseException) -> dict[str, object]:
    """For a tool or a hook that raised."""
    if isinstance(error, Failure):
        pause = None if error.retry_after is None else error.retry_after * 1000
        return {
            "code": readable(error.code),
            "message": readable(error.message),
            "retryable": error.retryable,
            "retry_after_ms": pause,
            "details": error.details,
        }
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").partition(".")[0] == _PACKAGE:
        frames = frames.tb_next
    text = "".join(traceback.format_exception(type(error), error, frames))
    # It survives an exception whose `__str__` raises.
    said = str(traceback.TracebackException(type(error), error, None))
    kind = type(error).__name__
    return {
        "code": "exception",
        "message": readable(f"{kind}: {said}" if said else kind),
        "details": {"type": kind, "traceback": readable(text[-_MAX_TRACEBACK:])},
    }


def refusal(error: BaseException) -> Mapping[str, object]:
    """For `approve` or `ask` that raised. A model may read the reason, so the exception goes to the log."""
    if isinstance(error, Exception):
        logging.getLogger(_PACKAGE).error("a call is refused, since asking about it failed", exc_info=error)
    if isinstance(error, _UnfitReply):
        return Reply.refuse(str(error)).fields
    return Reply.refuse(f"asking about it raised {type(error).__name__}").fields


def of_approver(verdict: object) -> Mapping[str, object]:
    if isinstance(verdict, str):
        return Reply.refuse(readable(verdict)).fields
    if not isinstance(verdict, bool | Reply):
        advice = "True, False, a reason to refuse, or Reply.later() to ask a person"
        raise _UnfitReply(f"`approve` must return {advice}, not a {type(verdict).__name__}")
    return of_person(verdict) or {"ask_a_person": True}


def of_person(reply: object) -> Mapping[str, object]:
    """Nothing but `True` or `Reply.approve()` approves."""
    if isinstance(reply, bool):
        return (Reply.approve() if reply else Reply.refuse()).fields
    if isinstance(reply, Reply):
        return reply.fields
    advice = "True, False, Reply.approve(), Reply.refuse(reason), Reply.answer(value) or Reply.later()"
    raise _UnfitReply(f"a person's reply must be {advice}, not a {type(reply).__name__}")
