"""The hints that only pydantic can read. It is imported when a tool has one."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Literal

from pydantic import PydanticUserError, TypeAdapter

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
    try:
        has_bytes = "'contentEncoding'" in repr(schema(hint, "serialization"))
    except TypeError:
        has_bytes = False
    # The JSON mode would read bytes as UTF-8.
    mode: Literal["python", "json"] = "python" if has_bytes else "json"
    return lambda value: adapter.dump_python(value, mode=mode, by_alias=True, warnings=False)


_cached_encoder = lru_cache(maxsize=256)(encoder)
