"""The hints that only pydantic can read. It is imported when a tool has one."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Literal

from pydantic import PydanticUserError, TypeAdapter
from pydantic_core import to_jsonable_python

from .schemas import Json, with_bytes


def schema(hint: Any, mode: Literal["validation", "serialization"]) -> Json:
    try:
        return with_bytes(TypeAdapter(hint).json_schema(mode=mode))
    except PydanticUserError:
        raise TypeError(f"`{getattr(hint, '__name__', hint)}` has no JSON form: use `Any` for any value") from None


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
        return adapter.dump_python(value, mode="json", by_alias=True, warnings=False)

    return encode


def _would_change_in_json(value: object) -> bool:
    """pydantic would read bytes as UTF-8, and may write a NaN as null."""
    if isinstance(value, dict | list | tuple | set | frozenset):
        return any(map(_would_change_in_json, value.values() if isinstance(value, dict) else value))
    return isinstance(value, bytes | bytearray) or (isinstance(value, float) and not math.isfinite(value))


def _leaves_as_json(value: object) -> object:
    if not _would_change_in_json(value):
        return to_jsonable_python(value)
    if isinstance(value, dict):
        return {key: _leaves_as_json(item) for key, item in value.items()}
    return [_leaves_as_json(item) for item in value] if isinstance(value, list | tuple | set | frozenset) else value


_cached_encoder = lru_cache(maxsize=256)(encoder)
