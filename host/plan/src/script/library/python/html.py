"""The `html` module."""

import re as _ph_re
from typing import Any

from .html_entities import _ph_lib_bare_entities, _ph_lib_entities
from .strings import _ph_lib_windows_1252

_ph_lib_references: dict[str, str] = {}


def _ph_html_escape(s: str, quote: bool = True) -> str:
    s = s.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return s.replace('"', "&quot;").replace("'", "&#x27;") if quote else s


def _ph_lib_entity(name: str) -> str:
    """What a name stands for, or nothing."""
    codes = _ph_lib_entities.partition(f" {name}=")[2].partition(" ")[0]
    return "".join([chr(int(code, 16)) for code in codes.split("+") if code])


def _ph_lib_numbered_character(code: int) -> str:
    if code == 0 or code > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
        return "\ufffd"
    if 0x80 <= code <= 0x9F:
        return _ph_lib_windows_1252[code - 0x80]
    is_control = code == 0x7F or (code < 0x20 and chr(code) not in "\t\n\f\r")
    return "" if is_control or 0xFDD0 <= code <= 0xFDEF or code & 0xFFFE == 0xFFFE else chr(code)


def _ph_lib_reference(text: str) -> str:
    """What `&` and `text` stand for."""
    if text[0] == "#":
        digits = text[1:].rstrip(";")
        return _ph_lib_numbered_character(int(digits[1:], 16) if digits[0] in "xX" else int(digits))
    if text[-1] == ";" and (whole := _ph_lib_entity(text[:-1])):
        return whole
    for length in range(min(len(text), 6), 1, -1):
        if f" {text[:length]} " in _ph_lib_bare_entities:
            return _ph_lib_entity(text[:length]) + text[length:]
    return "&" + text


def _ph_html_unescape(s: str) -> str:
    parts: list[Any] = _ph_re.split("&((?:#[0-9]+|#[xX][0-9a-fA-F]+|[A-Za-z0-9]{1,32});?)", s)
    for index in range(1, len(parts), 2):
        if parts[index] not in _ph_lib_references:
            _ph_lib_references[parts[index]] = _ph_lib_reference(parts[index])
        parts[index] = _ph_lib_references[parts[index]]
    return "".join(parts)
