"""Sends the calls of many elements together.

An element changes nothing, so it may be evaluated more than once. Each is evaluated up to its first call
that has no result yet, those calls are sent together, and the next round gets further. Whatever is then
left, a failure included, is evaluated in order, so the first failure is the one that a plain loop meets.
"""

from collections.abc import Callable
from typing import Any

from .calls import _ph_replay, _ph_send
from .iterators import _ph_drain, _ph_generate, _ph_runs_code

# How many calls are sent together. A semaphore lowers it.
_ph_width = [256]


class _PhReplay:
    """One element, and the results of its calls so far."""

    def __init__(self, item: Any) -> None:
        self.item = item
        self.values: Any = None
        self.results: list[Any] = []
        self.used = 0
        self.wanted: Any = None
        self.is_final = False

    def take(self, site: int, inputs: dict[str, Any]) -> Any:
        """The result of its next call. If there is none yet, this leaves the element."""
        if self.used == len(self.results):
            self.wanted = (site, inputs)
            raise SystemExit
        self.used += 1
        if self.is_final and self.used == len(self.results):
            _ph_replay.clear()
        return self.results[self.used - 1]


def _ph_advance(replays: list[_PhReplay], element: Callable[[Any], Any]) -> list[_PhReplay]:
    """Evaluates each up to the first that fails, and gives those that want a call."""
    asking = []
    for replay in replays:
        replay.used, replay.wanted = 0, None
        _ph_replay[:] = [replay]
        try:
            replay.values = element(replay.item)
        except BaseException:
            # Only the stop clears it.
            if not _ph_replay:
                raise
            if replay.wanted is None:
                break
            asking.append(replay)
    _ph_replay.clear()
    return asking


def _ph_answer(asking: list[_PhReplay], keep_going: bool) -> list[_PhReplay]:
    """Makes the call that each wants, and gives those that can go on."""
    answered: list[_PhReplay] = []
    for start in range(0, len(asking), _ph_width[0]):
        group = asking[start : start + _ph_width[0]]
        try:
            results = _ph_send([replay.wanted for replay in group], keep_going)
        except (TypeError, ValueError):
            # An input cannot be sent. Its element raises that again, in its turn.
            break
        for replay, result in zip(group, results):
            replay.results.append(result)
            if not keep_going and type(result) is not dict:
                return answered
            answered.append(replay)
    return answered


def _ph_overlap(items: Any, element: Callable[[Any], Any], keep_going: bool) -> list[Any]:
    """Joins the lists that `element` gives. With `keep_going`, an element may catch a failed call."""
    if _ph_replay or _ph_runs_code(items):
        return [value for values in _ph_drain(_ph_generate(items, element)) for value in values]
    items, joined = list(items), []
    for start in range(0, len(items), 256):
        replays = waiting = [_PhReplay(item) for item in items[start : start + 256]]
        for _ in range(4):
            if not (asking := _ph_advance(waiting, element)):
                break
            waiting = _ph_answer(asking, keep_going)
        for replay in replays:
            if replay.values is None:
                replay.used, replay.is_final = 0, True
                _ph_replay[:] = [replay] if replay.results else []
                replay.values = element(replay.item)
            joined += replay.values
    return joined


def _ph_overlap_nested(items: Any, spread: Any, element: Callable[[Any], Any], keep_going: bool) -> list[Any]:
    """For several `for` clauses: `spread(item, add)` adds the loop variables of each inner pass."""
    if _ph_runs_code(items):
        parts = _ph_generate(items, lambda item: _ph_overlap_nested([item], spread, element, keep_going))
        return [value for values in _ph_drain(parts) for value in values]
    passes: list[Any] = []
    failed = []
    for item in items:
        try:
            spread(item, lambda variables: passes.append(variables))
        except BaseException:
            failed.append(item)
            break
    joined = _ph_overlap(passes, element, keep_going)
    for item in failed:
        spread(item, lambda _: None)
    return joined
