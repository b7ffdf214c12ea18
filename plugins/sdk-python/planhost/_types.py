"""From type hints to schemas."""

import enum
import inspect
import json
import types
import typing
from collections import abc
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, Required, get_args, get_origin

from . import _codec
from ._codec import Codec, Field
from ._docstring import Docstring
from ._json import dumps, is_dataclass, is_kind, wire_name

NO_DEFAULT: Any = inspect.Parameter.empty
_COLLECTIONS: dict[object, abc.Callable[[Any], Any]] = {
    list: list,
    abc.Sequence: list,
    abc.Iterable: list,
    set: set,
    frozenset: frozenset,
}


class Schema:
    """More JSON Schema keywords for a type: `Annotated[int, Schema(minimum=1)]`. The host enforces them."""

    def __init__(self, **keywords: object) -> None:
        self.keywords = keywords


class Syntax(Schema):
    """The syntax of an input's text: `Annotated[str, Syntax("regex")]`. Literals in a plan are checked before it runs.

    `unless` names a boolean input that makes this one plain text.
    """

    def __init__(self, name: str, *, unless: str | None = None) -> None:
        self.keywords = {"x-planhost-syntax": name}
        if unless is not None:
            self.keywords["x-planhost-syntax-unless"] = unless


class Member(NamedTuple):
    """A parameter or a record's attribute, as it is declared."""

    name: str
    hint: Any
    description: str
    required: bool = True
    default: object = NO_DEFAULT


def is_named_tuple(hint: object) -> bool:
    return isinstance(hint, type) and issubclass(hint, tuple) and hasattr(hint, "_fields")


def is_record(hint: object) -> bool:
    return isinstance(hint, type) and (is_dataclass(hint) or typing.is_typeddict(hint))


def members(record: Any) -> list[Member]:
    """The attributes of a dataclass, a `TypedDict` or a `NamedTuple`."""
    hints, described = typing.get_type_hints(record, include_extras=True), Docstring.of(record).members
    found = {name: Member(name, hint, described.get(name, "")) for name, hint in hints.items()}
    if is_dataclass(record):
        return list(_of_dataclass(record, found))
    if typing.is_typeddict(record):
        # `__required_keys__` misses a `Required` or `NotRequired` inside a postponed annotation.
        marks = {Required: True, NotRequired: False}
        return [
            member._replace(required=marks.get(get_origin(member.hint), name in record.__required_keys__))
            for name, member in found.items()
        ]
    return list(found.values())


def _of_dataclass(record: Any, found: dict[str, Member]) -> abc.Iterator[Member]:
    from dataclasses import MISSING, fields

    for field in fields(record):
        if field.default is MISSING:
            yield found[field.name]._replace(required=field.default_factory is MISSING)
        else:
            yield found[field.name]._replace(required=False, default=field.default)


def port(member: Member, *, is_output: bool = False) -> Field:
    """An input or an output, whose schema holds all the definitions that it needs."""
    deriver = _Deriver(is_output)
    field = deriver.field(member)
    definitions = {name: deriver.codecs[hint].schema for hint, name in deriver.recursive.items()}
    return field._replace(codec=_with_keywords(field.codec, {"$defs": definitions})) if definitions else field


def _with_keywords(codec: Codec, keywords: dict[str, Any]) -> Codec:
    return codec._replace(schema=codec.schema | keywords)


class _Deriver:
    def __init__(self, is_output: bool) -> None:
        self.is_output = is_output
        self.open: list[Any] = []
        self.codecs: dict[Any, Codec] = {}
        self.recursive: dict[Any, str] = {}

    def field(self, member: Member) -> Field:
        try:
            codec = self.codec(member.hint)
        except TypeError as error:
            raise TypeError(f"`{member.name}`: {error}") from None
        schema = dict(codec.schema)
        if member.default is not NO_DEFAULT and member.default is not None:
            schema["default"] = json.loads(dumps(member.default))
        description = schema.pop("description", member.description)
        return Field(wire_name(member.name), member.name, description, codec._replace(schema=schema), member.required)

    def codec(self, hint: Any) -> Codec:
        origin, arguments = get_origin(hint) or hint, get_args(hint)
        if origin is Annotated:
            keywords: dict[str, Any] = {}
            for note in arguments[1:]:
                if isinstance(note, str):
                    keywords["description"] = note
                elif isinstance(note, Schema):
                    keywords |= note.keywords
            return _with_keywords(self.codec(arguments[0]), keywords)
        if origin in (Required, NotRequired):
            return self.codec(arguments[0])
        if origin in (typing.Union, types.UnionType):
            return _codec.union([self.codec(member) for member in arguments])
        if origin is Literal:
            return _codec.choice([(json.loads(dumps(value)), value) for value in arguments])
        if origin in _COLLECTIONS:
            return _codec.array(self.codec(arguments[0] if arguments else Any), _COLLECTIONS[origin])
        if origin is tuple:
            if arguments and arguments[-1] is not ...:
                return _codec.fixed([self.codec(item) for item in arguments], tuple)
            return _codec.array(self.codec(arguments[0] if arguments else Any), tuple)
        if origin in (dict, abc.Mapping):
            key, item = arguments or (str, Any)
            if key is not str:
                raise TypeError("the keys of a dict must be `str`, as in JSON")
            return _codec.mapping(self.codec(item))
        return _codec.SCALARS.get(hint) or self.named(hint)

    def named(self, hint: Any) -> Codec:
        """A type that has a name, and so may refer to itself."""
        if hint in self.open:
            name = self.recursive.setdefault(hint, f"{hint.__name__}{len(self.recursive) or ''}")
            return Codec(
                {"$ref": f"#/$defs/{name}"},
                lambda value: self.codecs[hint].accepts(value),
                lambda value: self.codecs[hint].decode(value),
            )
        self.open.append(hint)
        self.codecs[hint] = self.definition(hint)
        return self.codecs[self.open.pop()]

    def definition(self, hint: Any) -> Codec:
        if is_record(hint):
            return _codec.record([self.field(member) for member in members(hint)], hint)
        if is_named_tuple(hint):
            return _codec.fixed([self.codec(member.hint) for member in members(hint)], hint._make)
        if isinstance(hint, enum.EnumType):
            return _codec.choice([(member.value, member) for member in list[Any](hint)])
        if is_kind(hint, "pathlib", "PurePath"):
            return _codec.text(hint)
        if is_kind(hint, "uuid", "UUID"):
            return _codec.text(hint, format="uuid")
        if is_kind(hint, "datetime", "date"):
            return _codec.text(hint.fromisoformat, format="date-time" if hasattr(hint, "hour") else "date")
        if is_kind(hint, "decimal", "Decimal"):
            return _codec.decimal(hint, is_output=self.is_output)
        # A `type` statement, or a `NewType`.
        for attribute in ("__value__", "__supertype__"):
            if hasattr(hint, attribute):
                return self.codec(getattr(hint, attribute))
        name = getattr(hint, "__name__", hint)
        raise TypeError(f"`{name}` has no JSON form: use a dataclass or a TypedDict, or `Any` for any value")
