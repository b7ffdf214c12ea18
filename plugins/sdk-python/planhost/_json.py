"""Python values as JSON."""

import base64
import dataclasses
import datetime
import enum
import json
import keyword
import re
from collections.abc import Iterable, Mapping
from pathlib import PurePath

_LONG_NUMBER = re.compile(r"\d{19}", re.ASCII)
_INTEGERS = range(-(2**63), 2**64)


def wire_name(name: str) -> str:
    """The name that plans use: `from_` stands for `from`."""
    return name[:-1] if name.endswith("_") and keyword.iskeyword(name[:-1]) else name


def plain(value: object) -> object:
    """The JSON type that stands for a value which is none."""
    match value:
        case bytes() | bytearray() | memoryview():
            return base64.b64encode(value).decode()
        case enum.Enum():
            return value.value
        case PurePath():
            return str(value)
        case datetime.date():
            return value.isoformat()
        case Mapping():
            return dict(value)
        case set() | frozenset():
            # A set's own order would change from one build to the next.
            return sorted(value, key=lambda item: item if isinstance(item, int | float) else dumps(item))
        case Iterable() if not dataclasses.is_dataclass(value):
            return list(value)
    if dataclasses.is_dataclass(value):
        return {wire_name(field.name): getattr(value, field.name) for field in dataclasses.fields(value)}
    raise TypeError(f"a {type(value).__name__} has no JSON form")


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=plain)


def dumps(value: object) -> str:
    """Compact JSON. Refuses what the host could only round."""
    text = _ENCODER.encode(value)
    if _LONG_NUMBER.search(text):
        json.loads(text, parse_int=_require_64_bits)
    return unicode(text)


def _require_64_bits(digits: str) -> None:
    if int(digits) not in _INTEGERS:
        raise ValueError(f"{digits} does not fit in 64 bits")


def unicode(text: str) -> str:
    """Raises for a lone surrogate, which would trap at the boundary."""
    if not text.isascii():
        text.encode()
    return text


def readable(text: object) -> str:
    """Text for people, with any lone surrogate replaced."""
    return str(text).encode(errors="replace").decode()
