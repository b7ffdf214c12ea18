"""Python values as JSON."""

import binascii
import enum
import json
import keyword
import re
import sys
from collections.abc import Iterable, Mapping
from typing import Any

_LONG_NUMBER = re.compile(r"\d{19}", re.ASCII)
_INTEGERS = range(-(2**63), 2**64)


def wire_name(name: str) -> str:
    """The name that plans use: `from_` stands for `from`."""
    return name[:-1] if name.endswith("_") and keyword.iskeyword(name[:-1]) else name


def is_kind(kind: object, module: str, name: str) -> bool:
    """`issubclass` that imports nothing, for a quick start: no class derives from one that is not loaded."""
    return isinstance(kind, type) and issubclass(kind, getattr(sys.modules.get(module), name, ()))


def is_dataclass(kind: object) -> bool:
    return hasattr(kind, "__dataclass_fields__")


def plain(value: Any) -> object:
    """The JSON type that stands for a value which is none."""
    kind = type(value)
    match value:
        case bytes() | bytearray() | memoryview():
            return binascii.b2a_base64(value, newline=False).decode()
        case enum.Enum():
            return value.value
        case _ if is_kind(kind, "pathlib", "PurePath") or is_kind(kind, "uuid", "UUID"):
            return str(value)
        case _ if is_kind(kind, "decimal", "Decimal"):
            return _number(value)
        case _ if is_kind(kind, "datetime", "date"):
            return value.isoformat()
        case Mapping():
            return dict(value)
        case set() | frozenset():
            # A set's own order would change from one build to the next.
            return sorted(value, key=lambda item: item if isinstance(item, int | float) else dumps(item))
        case Iterable() if not is_dataclass(value):
            return list(value)
    if is_dataclass(value):
        import dataclasses

        return {wire_name(field.name): getattr(value, field.name) for field in dataclasses.fields(value)}
    raise TypeError(f"a {type(value).__name__} has no JSON form")


def _number(decimal: Any) -> int | float:
    """Never text, which a script's `* 2` would repeat."""
    if decimal.is_finite():
        if _INTEGERS.start <= decimal < _INTEGERS.stop and decimal == int(decimal):
            return int(decimal)
        if type(decimal)(repr(float(decimal))) == decimal:
            return float(decimal)
    raise ValueError(f"no JSON number is exactly {decimal!r}: round it with `quantize`, or give it as a `str`")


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
