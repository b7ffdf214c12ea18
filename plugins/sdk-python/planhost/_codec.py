"""A schema, with the way from its JSON values to Python's."""

import binascii
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

_NUMERIC = r"^[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]{1,6})?$"


def same(value: Any) -> Any:
    return value


class Codec(NamedTuple):
    """The host validates inputs, so `accepts` only has to tell the members of a union apart."""

    schema: dict[str, Any]
    accepts: Callable[[Any], bool]
    decode: Callable[[Any], Any] = same


class Field(NamedTuple):
    """A parameter, or a member of a record. `name` is the one that plans use."""

    name: str
    attribute: str
    description: str
    codec: Codec
    required: bool


def _is_text(value: object) -> bool:
    return isinstance(value, str)


def _is_integer(value: object) -> bool:
    # JSON Schema counts 5.0 as an integer.
    return type(value) is int or (type(value) is float and value.is_integer())


def text(decode: Callable[[str], Any], **keywords: str) -> Codec:
    return Codec({"type": "string", **keywords}, _is_text, decode)


ANY = Codec({}, lambda _: True)
NULL = Codec({"type": "null"}, lambda value: value is None)
FLOAT = Codec({"type": "number"}, lambda value: type(value) in (int, float), float)
SCALARS: dict[object, Codec] = {
    Any: ANY,
    object: ANY,
    None: NULL,
    type(None): NULL,
    bool: Codec({"type": "boolean"}, lambda value: type(value) is bool),
    int: Codec({"type": "integer"}, _is_integer, int),
    float: FLOAT,
    str: text(same),
    bytes: Codec(
        {"type": "string", "contentEncoding": "base64"},
        lambda value: isinstance(value, bytes | str),
        lambda value: value if isinstance(value, bytes) else binascii.a2b_base64(value, strict_mode=True),
    ),
}


def decimal(make: Callable[[str], Any], *, is_output: bool) -> Codec:
    """It goes out as a number. It also comes in as text, which can hold more digits."""
    return Codec(
        FLOAT.schema if is_output else {"anyOf": [FLOAT.schema, {"type": "string", "pattern": _NUMERIC}]},
        lambda value: bool(re.match(_NUMERIC, value)) if isinstance(value, str) else FLOAT.accepts(value),
        # A float's text is its shortest spelling, so 0.1 stays 0.1.
        lambda value: make(str(value)),
    )


def choice(members: Sequence[tuple[Any, object]]) -> Codec:
    """One of a few values, each given in its JSON form and its Python form."""
    values = [value for value, _ in members]
    kinds = {SCALARS[type(value)].schema["type"] for value in values}
    schema = {"type": kinds.pop(), "enum": values} if len(kinds) == 1 else {"enum": values}
    return Codec(schema, values.__contains__, dict(members).__getitem__)


def array(item: Codec, collect: Callable[[Any], Any]) -> Codec:
    return Codec(
        {"type": "array", "items": item.schema},
        lambda value: isinstance(value, list) and all(map(item.accepts, value)),
        same if item.decode is same and collect is list else lambda value: collect(map(item.decode, value)),
    )


def fixed(items: Sequence[Codec], collect: Callable[[Any], Any]) -> Codec:
    """An array with a type for each position."""
    count = len(items)
    return Codec(
        {"type": "array", "prefixItems": [item.schema for item in items], "minItems": count, "maxItems": count},
        lambda value: isinstance(value, list) and len(value) == count,
        lambda value: collect(item.decode(part) for item, part in zip(items, value, strict=True)),
    )


def mapping(item: Codec) -> Codec:
    return Codec(
        {"type": "object", "additionalProperties": item.schema},
        lambda value: isinstance(value, dict) and all(map(item.accepts, value.values())),
        same if item.decode is same else lambda value: {key: item.decode(part) for key, part in value.items()},
    )


def union(members: Sequence[Codec]) -> Codec:
    # In `float | int`, an integer must not be rounded.
    exact_first = sorted(members, key=lambda member: member is FLOAT)

    def decode(value: Any) -> Any:
        for member in exact_first:
            if member.accepts(value):
                return member.decode(value)
        raise ValueError("it fits no member of the union")

    return Codec(
        {"anyOf": [member.schema for member in members]},
        lambda value: any(member.accepts(value) for member in members),
        decode,
    )


def record(fields: Sequence[Field], make: Callable[..., Any]) -> Codec:
    def accepts(value: Any) -> bool:
        return isinstance(value, dict) and all(
            field.codec.accepts(value[field.name]) if field.name in value else not field.required for field in fields
        )

    def decode(value: Any) -> Any:
        return make(
            **{field.attribute: field.codec.decode(value[field.name]) for field in fields if field.name in value}
        )

    properties = {
        field.name: field.codec.schema | ({"description": field.description} if field.description else {})
        for field in fields
    }
    required = [field.name for field in fields if field.required]
    return Codec({"type": "object", "properties": properties, "required": required}, accepts, decode)
