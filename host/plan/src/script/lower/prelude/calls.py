"""Calls of actions, sleeps, and the script's value."""

from collections.abc import Callable
from typing import Any

from .errors import _ph_action_error, _ph_throw
from .guest import _ph_call, _ph_calls, _ph_fail, _ph_sleep

# Holds the `_PhReplay` of the element that an overlap is evaluating, if there is one.
_ph_replay: list[Any] = []

# What `main` last returned.
_ph_kept: list[Any] = [None]


def _ph_act(site: int, inputs: dict[str, Any]) -> Any:
    result = _ph_replay[0].take(site, inputs) if _ph_replay else _ph_call(site, inputs, False)
    return result if type(result) is dict else _ph_failed(result)


def _ph_failed(failure: Any) -> None:
    _ph_fail(failure[0])


def _ph_failed__catching(failure: Any) -> None:
    _ph_throw(_ph_action_error(failure))


def _ph_hook(site: int, inputs: dict[str, Any]) -> None:
    _ph_act(site, inputs)


def _ph_send(calls: list[Any], keep_going: bool) -> Any:
    return _ph_calls(calls, keep_going, False)


def _ph_wait(seconds: float) -> None:
    _ph_sleep(seconds, False)


def _ph_time_sleep(seconds: float) -> None:
    if not isinstance(seconds, (int, float)):
        raise TypeError(f"'{type(seconds).__name__}' object cannot be interpreted as an integer or float")
    if seconds < 0:
        raise ValueError("sleep length must be non-negative")
    _ph_wait(seconds + 0)


def _ph_keywords(parts: list[Any]) -> dict[str, Any]:
    """Joins the keyword arguments of a call that has `**`."""
    joined = {}
    for part in parts:
        for name, value in {**part}.items():
            if name in joined:
                raise TypeError(f"got multiple values for keyword argument '{name}'")
            joined[name] = value
    return joined


def _ph_keep(function: Callable[..., Any]) -> Callable[..., Any]:
    def main(*args: Any, **keywords: Any) -> Any:
        _ph_kept[0] = function(*args, **keywords)
        return _ph_kept[0]

    return main


def _ph_or_kept(value: Any) -> Any:
    return _ph_kept[0] if value is None else value


def _ph_as_hinted(value: Any, shape: Any) -> Any:
    """Makes each number of an input the `int` or `float` that its hint names."""
    if shape is None:
        return value
    if type(value) is list:
        return [_ph_as_hinted(item, shape.get("items")) for item in value]
    if type(value) is dict:
        fields = shape.get("fields", {})
        return {key: _ph_as_hinted(item, fields.get(key, shape.get("values"))) for key, item in value.items()}
    if "number" in shape and (type(value) is int or type(value) is float):
        return int(value) if shape["number"] == "integer" else float(value)
    return value
