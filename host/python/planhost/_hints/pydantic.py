"""The hints that only pydantic can read. It is imported when a tool has one."""

import math
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from typing import Any, Literal

from pydantic import PydanticUserError, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema, to_jsonable_python

from .schemas import Json, with_bytes, with_iso_dates


class _Schemas(GenerateJsonSchema):
    def decimal_schema(self, schema: core_schema.DecimalSchema) -> Json:
        return {"type": "number"} if self.mode == "serialization" else super().decimal_schema(schema)


def schema(hint: Any, mode: Literal["validation", "serialization"]) -> Json:
    try:
        found = with_bytes(TypeAdapter(hint).json_schema(mode=mode, schema_generator=_Schemas))
    except PydanticUserError:
        raise TypeError(f"`{getattr(hint, '__name__', hint)}` has no JSON form: use `Any` for any value") from None
    return with_iso_dates(found) if mode == "validation" else found


def decoder(hint: Any) -> Callable[[Any], Any]:
    adapter = TypeAdapter(hint)
    # A strict model would refuse the text of a date, and the host has held the value to its schema already.
    return lambda value: adapter.validate_python(value, strict=False)


def dump(model: Any) -> Any:
    """For a model that stands where no hint says so."""
    return _cached_encoder(model.__class__)(model)


def encoder(hint: Any) -> Callable[[Any], Any]:
    adapter = TypeAdapter(hint)

    def encode(value: Any) -> Any:
        exact = adapter.dump_python(value, by_alias=True, warnings=False)
        if _would_change_in_json(exact):
            return _leaves_as_json(exact)
        return _with_decimals(adapter.dump_python(value, mode="json", by_alias=True, warnings=False), exact)

    return encode


def _with_decimals(dumped: object, exact: object) -> object:
    """Puts back each `Decimal` that pydantic wrote as text."""
    match dumped, exact:
        case str(), Decimal() if dumped == str(exact):
            return exact
        case dict(fields), dict(originals):
            by_text = dict(zip(to_jsonable_python(dict.fromkeys(originals)), originals.values(), strict=False))
            return {key: _with_decimals(item, by_text.get(key)) for key, item in fields.items()}
        case list(items), set(members) | frozenset(members):
            decimals = {str(member): member for member in members if isinstance(member, Decimal)}
            return [decimals.get(item, item) if isinstance(item, str) else item for item in items]
        case list(items), [*parts] if len(items) == len(parts):
            return list(map(_with_decimals, items, parts))
    return dumped


def _would_change_in_json(value: object) -> bool:
    """pydantic would read bytes as UTF-8, and may write a NaN as null."""
    if isinstance(value, dict | list | tuple | set | frozenset):
        return any(map(_would_change_in_json, value.values() if isinstance(value, dict) else value))
    return isinstance(value, bytes | bytearray) or (isinstance(value, float) and not math.isfinite(value))


def _leaves_as_json(value: object) -> object:
    if not _would_change_in_json(value):
        return _with_decimals(to_jsonable_python(value), value)
    if isinstance(value, dict):
        return {key: _leaves_as_json(item) for key, item in value.items()}
    return [_leaves_as_json(item) for item in value] if isinstance(value, list | tuple | set | frozenset) else value


_cached_encoder = lru_cache(maxsize=256)(encoder)
