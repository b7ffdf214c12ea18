"""The component's exports: the one place that speaks the contract's own types."""

import json
import os
import random
from collections.abc import Callable
from typing import TypeVar

from componentize_py_types import Err
from wit_world.imports import environment
from wit_world.imports import planhost_plugin_types as wit

from . import _host
from ._codec import Field
from ._failure import Failure
from ._json import dumps, readable, unicode
from ._plugin import Plugin
from ._uncaught import as_failure

T = TypeVar("T")
Values = list[tuple[str, wit.Value]]
_LONGEST_DELAY_MS = 2**32 - 1


class Exports:
    """The interface `planhost:plugin/actions`, for one plugin."""

    def __init__(self, plugin: Plugin) -> None:
        self._actions, self._hooks = plugin._actions, plugin._hooks
        actions = [
            wit.Action(
                name,
                action.description,
                [_port(field) for field in action.inputs.fields],
                [_port(field) for field in action.outputs.fields],
                wit.Effect[action.effect.upper()],
                list(action.annotations.items()),
            )
            for name, action in self._actions.items()
        ]
        capabilities = [wit.Capability(kind, target) for kind, target in plugin._capabilities]
        self._manifest = wit.Manifest(plugin._name, plugin._version, plugin._description, actions, capabilities, [])

    def describe(self) -> wit.Manifest:
        return self._manifest

    def invoke(self, action: str, inputs: Values) -> Values:
        return _guarded(lambda: self._invoke(action, inputs))

    def cleanup(self, token: str) -> None:
        _guarded(lambda: self._cleanup(token))

    def _invoke(self, name: str, inputs: Values) -> Values:
        action = self._actions.get(name)
        if action is None:
            raise Failure("unknown-action", f"this plugin has no action `{name}`")
        _host.running = action.effect
        result = action.inputs.call({port: _lift(value) for port, value in inputs})
        return [(port, _lower(port, value)) for port, value in action.outputs.of(result)]

    def _cleanup(self, token: str) -> None:
        try:
            [(name, arguments)] = json.loads(token).items()
            hook = self._hooks[name]
        except (ValueError, AttributeError, KeyError):
            raise Failure("invalid-token", "the token names no cleanup hook of this plugin") from None
        _host.running = "cleanup"
        hook.call(arguments)


def _guarded(work: Callable[[], T]) -> T:
    """Any exception but `Err` would trap."""
    try:
        _leave_the_build()
        return work()
    except BaseException as error:
        try:
            failure = _failure(as_failure(error))
        except (TypeError, ValueError) as unsendable:
            failure = _failure(Failure("exception", f"{error} (and this failure cannot be sent: {unsendable})"))
    raise Err(failure)


def _leave_the_build() -> None:
    """The snapshot holds the build's surroundings, and the same seed for every call."""
    random.seed()
    os.environ.update(environment.get_environment())
    if directory := environment.initial_cwd():
        os.chdir(directory)


def _failure(failure: Failure) -> wit.Failure:
    seconds = failure.retry_after
    delay = None if seconds is None else int(min(max(seconds * 1000, 0), _LONGEST_DELAY_MS))
    details = None if failure.details is None else dumps(failure.details)
    return wit.Failure(readable(failure.code), readable(failure.message), bool(failure.retryable), delay, details)


def _port(field: Field) -> wit.Port:
    return wit.Port(field.name, field.description, dumps(field.codec.schema), field.required)


def _lift(value: wit.Value) -> object:
    return json.loads(value.value) if isinstance(value, wit.Value_Json) else value.value


def _lower(port: str, value: object) -> wit.Value:
    try:
        if type(value) is str:
            return wit.Value_Text(unicode(value))
        if isinstance(value, bytes | bytearray | memoryview):
            return wit.Value_Bytes(bytes(value))
        return wit.Value_Json(dumps(value))
    except (TypeError, ValueError) as error:
        raise Failure("invalid-output", f"`{port}`: {error}") from error
