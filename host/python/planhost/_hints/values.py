"""Any value as the built-in ones that the host takes."""

import enum
import operator
import os
from collections.abc import Mapping
from typing import SupportsIndex

from .._kit import _json


def plain(value: object) -> object:
    """Raises `TypeError` or `ValueError` for a value that plans cannot hold."""
    try:
        return _plain(value)
    except RecursionError:
        raise ValueError("it is nested too deeply, or contains itself") from None


def named(outputs: Mapping[str, object]) -> dict[str, object]:
    """As `plain`, with the name of the output that is at fault."""
    converted = {}
    for name, value in outputs.items():
        try:
            converted[name] = plain(value)
        except (TypeError, ValueError) as error:
            raise ValueError(f"`{name}`: {error}") from error
    return converted


def _plain(value: object) -> object:
    if value is None or type(value) in (str, int, float, bool, bytes):
        return value
    match value:
        case enum.Enum():
            return _plain(value.value)
        case list() | tuple():
            return [_plain(item) for item in value]
        case Mapping():
            return {_key(key): _plain(item) for key, item in value.items()}
        case bytes() | bytearray() | memoryview():
            return bytes(value)
        case str():
            return "".join(value)
        case float():
            return float(value)
        case os.PathLike():
            return os.fspath(value)
        case SupportsIndex() if not hasattr(value, "__len__"):
            return int(operator.index(value))
    if hasattr(value, "model_dump"):
        from . import pydantic

        return _plain(pydantic.dump(value))
    return _plain(_json.plain(value))


def _key(key: object) -> str:
    if not isinstance(text := _plain(key), str):
        raise TypeError(f"the keys of a dict must be text, as in JSON, and {key!r} is not")
    return text
