"""A function's parameters and result, as ports."""

import inspect
import typing
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ._codec import NULL, Field
from ._docstring import Docstring
from ._failure import Failure
from ._json import plain
from ._types import NO_DEFAULT, Member, is_named_tuple, is_record, members, port


class Inputs:
    """A function, to be called with values by name."""

    def __init__(self, function: Callable[..., object]) -> None:
        if inspect.iscoroutinefunction(function):
            raise TypeError("drop `async`: a plugin may block, and the host runs other steps meanwhile")
        self._function = function
        hints, described = typing.get_type_hints(function, include_extras=True), Docstring.of(function).members
        self.fields: list[Field] = []
        for name, parameter in inspect.signature(function).parameters.items():
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise TypeError(f"`{name}` must be a parameter that can be passed by name")
            if name not in hints:
                raise TypeError(f"`{name}` needs a type hint")
            default = parameter.default
            self.fields.append(port(Member(name, hints[name], described.get(name, ""), default is NO_DEFAULT, default)))

    def call(self, values: Mapping[str, object]) -> object:
        arguments = {}
        for field in self.fields:
            if field.name in values:
                value = values[field.name]
                if isinstance(value, bytes) and not field.codec.accepts(value):
                    value = plain(value)
                try:
                    arguments[field.attribute] = field.codec.decode(value)
                except (ValueError, TypeError, KeyError) as error:
                    raise Failure("invalid-input", f"`{field.name}`: {error}") from error
        return self._function(**arguments)


class Outputs:
    """The named values in what a function returns: a record's members, or else the whole of it."""

    def __init__(self, function: Callable[..., object], name: str | None) -> None:
        hints = typing.get_type_hints(function, include_extras=True)
        if "return" not in hints:
            raise TypeError("it needs a return type; write `-> None` for no outputs")
        hint = hints["return"]
        self._spread = name is None and (is_record(hint) or is_named_tuple(hint))
        if self._spread:
            # An attribute's default says nothing to a plan: the value is always there.
            always = not typing.is_typeddict(hint)
            declared = [one._replace(required=always or one.required, default=NO_DEFAULT) for one in members(hint)]
        elif hint is type(None):
            declared = []
        else:
            declared = [Member(name or "result", hint, Docstring.of(function).returns)]
        self.fields = [_absent_when_none(port(member, is_output=True)) for member in declared]

    def of(self, result: Any) -> Iterable[tuple[str, object]]:
        for field in self.fields:
            if not self._spread:
                value = result
            elif isinstance(result, Mapping):
                if field.attribute not in result:
                    continue
                value = result[field.attribute]
            else:
                value = getattr(result, field.attribute)
            if value is not None or field.required:
                yield field.name, value


def _absent_when_none(field: Field) -> Field:
    """`X | None` is an optional output of type `X`, so that `$first` can give it a default."""
    schema = dict(field.codec.schema)
    choices = schema.pop("anyOf", [])
    if NULL.schema not in choices:
        return field
    others = [choice for choice in choices if choice != NULL.schema]
    schema |= others[0] if len(others) == 1 else {"anyOf": others}
    description = schema.pop("description", "")
    codec = field.codec._replace(schema=schema)
    return field._replace(codec=codec, required=False, description=field.description or description)
