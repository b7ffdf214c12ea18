"""A plugin, as its author declares it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar, get_args

from ._docstring import Docstring
from ._hook import Hook, P
from ._host import Effect
from ._json import wire_name
from ._signature import Inputs, Outputs

F = TypeVar("F", bound=Callable[..., object])


@dataclass(frozen=True)
class Action:
    description: str
    effect: Effect
    annotations: Mapping[str, str]
    inputs: Inputs
    outputs: Outputs


class Plugin:
    """A set of actions. The build looks for one called `plugin` in the module `plugin`.

    It gets only what it asks for here and the operator also grants; `"*"` asks for whatever is granted.

    Args:
        name: Plans call an action as `<name>.<function>`.
        version: The plugin's own version.
        description: What it is for.
        read_dirs: Folders that it reads.
        write_dirs: Folders that it changes.
        http: Origins that it sends requests to.
        env: Environment variables that it reads.
    """

    def __init__(
        self,
        name: str,
        *,
        version: str,
        description: str,
        read_dirs: Iterable[str] = (),
        write_dirs: Iterable[str] = (),
        http: Iterable[str] = (),
        env: Iterable[str] = (),
    ) -> None:
        self._name, self._version, self._description = name, version, description
        asked = {"read-dir": read_dirs, "write-dir": write_dirs, "http": http, "env": env}
        self._capabilities = [
            (kind, target)
            for kind, targets in asked.items()
            for target in ([targets] if isinstance(targets, str) else targets)
        ]
        self._actions: dict[str, Action] = {}
        self._hooks: dict[str, Inputs] = {}

    def action(
        self,
        effect: Effect,
        *,
        output: str | None = None,
        idempotent: bool = False,
        destructive: bool = False,
        annotations: Mapping[str, str] | None = None,
    ) -> Callable[[F], F]:
        """Makes a function an action. Its parameters are the inputs, and its docstring describes them.

        Args:
            effect: `"pure"` for no files and no network, `"read"` to read them, `"write"` to change them.
            output: Names the one output. Without it, the members of a returned dataclass, `TypedDict` or
                `NamedTuple` are the outputs, and any other value is `result`.
            idempotent: Whether a repeated call does no harm.
            destructive: Whether it deletes or overwrites.
            annotations: Other hints for the manifest.
        """
        if effect not in get_args(Effect):
            raise TypeError('an action has an effect: write `@plugin.action("pure")`, or "read" or "write"')
        hints = {key: "true" for key, holds in (("idempotent", idempotent), ("destructive", destructive)) if holds}
        hints.update(annotations or {})

        def declare(function: F) -> F:
            name = wire_name(function.__name__)
            with _declaring("action", name, self._actions):
                description = Docstring.of(function).summary
                self._actions[name] = Action(description, effect, hints, Inputs(function), Outputs(function, output))
            return function

        return declare

    def cleanup(self, function: Callable[P, object]) -> Hook[P]:
        """Makes a function a cleanup hook. It may be called twice, or for something that was never acquired."""
        with _declaring("hook", function.__name__, self._hooks):
            self._hooks[function.__name__] = Inputs(function)
        return Hook(function)


@contextmanager
def _declaring(kind: str, name: str, declared: Mapping[str, object]) -> Iterator[None]:
    if name in declared:
        raise TypeError(f"{kind} `{name}` is declared twice")
    try:
        yield
    except TypeError as error:
        raise TypeError(f"{kind} `{name}`: {error}") from None
