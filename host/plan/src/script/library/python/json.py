"""The options and errors of the `json` module that Monty lacks."""

import json as _ph_json
import re as _ph_re
from typing import Any

from ...lower.prelude.errors import _ph_error


def _ph_lib_serialisable(value: Any, default: Any, depth: int) -> Any:
    if depth > 300:
        raise ValueError("Circular reference detected")
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, dict):
        return {key: _ph_lib_serialisable(item, default, depth + 1) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_ph_lib_serialisable(item, default, depth + 1) for item in value]
    return value if default is None else _ph_lib_serialisable(default(value), default, depth + 1)


def _ph_json_dumps(obj: Any, *, default: Any = None, check_circular: bool = True, **options: Any) -> str:
    try:
        return _ph_json.dumps(obj, **options)
    except TypeError:
        pass
    return _ph_json.dumps(_ph_lib_serialisable(obj, default, 0), **options)


def _ph_json_dump(obj: Any, fp: Any, **options: Any) -> None:
    fp.write(_ph_json_dumps(obj, **options))


def _ph_lib_json_message(msg: str, doc: str, pos: int) -> str:
    lines = doc[:pos].split("\n")
    return f"{msg}: line {len(lines)} column {len(lines[-1]) + 1} (char {pos})"


def _ph_call_json_JSONDecodeError(msg: str, doc: str, pos: int) -> Any:
    return _ph_error("JSONDecodeError")(_ph_lib_json_message(msg, doc, pos))


def _ph_lib_json_error_parts(error: Exception) -> list[Any]:
    """The message, line, column and position."""
    message, _, place = str(error).rpartition(": line ")
    return [message, *[int(number) for number in _ph_re.findall("[0-9]+", place)]]


def _ph_lib_json_complaint(error: Exception, text: str) -> str:
    """CPython's message for Monty's, which for a bad word or number points inside it."""
    message, _, _, position = _ph_lib_json_error_parts(error)
    if message.startswith("control character"):
        return _ph_lib_json_message("Invalid control character at", text, position)
    if message not in ("expected ident", "invalid number", "Expecting value"):
        return str(error)
    before = text[:position].rstrip("0123456789+-.EINaefilnrstuy")
    number = _ph_re.match(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?", text[len(before) :])
    if number is None:
        return _ph_lib_json_message("Expecting value", text, len(before))
    message = "Expecting ',' delimiter" if before.strip() else "Extra data"
    return _ph_lib_json_message(message, text, len(before) + number.end())


def _ph_lib_with_objects(value: Any, hook: Any) -> Any:
    if isinstance(value, dict):
        return hook({key: _ph_lib_with_objects(item, hook) for key, item in value.items()})
    return [_ph_lib_with_objects(item, hook) for item in value] if isinstance(value, list) else value


def _ph_lib_escape_controls(text: str) -> str:
    parts = _ph_re.split(r'(?s)("(?:[^"\\]|\\.)*")', text)
    for index in range(1, len(parts), 2):
        for control in set(_ph_re.findall(r"[\x00-\x1f]", parts[index])):
            parts[index] = parts[index].replace(control, f"\\u{ord(control):04x}")
    return "".join(parts)


def _ph_json_loads(
    s: Any, *, object_hook: Any = None, object_pairs_hook: Any = None, strict: bool = True, **options: Any
) -> Any:
    if not strict:
        s = _ph_lib_escape_controls(s if isinstance(s, str) else s.decode())
    try:
        value = _ph_json.loads(s, **options)
    except _ph_json.JSONDecodeError as error:
        kind: Any = _ph_json.JSONDecodeError
        raise kind(_ph_lib_json_complaint(error, s if isinstance(s, str) else s.decode("utf-8", "replace")))
    if object_pairs_hook is not None:
        return _ph_lib_with_objects(value, lambda found: object_pairs_hook(list(found.items())))
    return value if object_hook is None else _ph_lib_with_objects(value, object_hook)


def _ph_json_load(fp: Any, **options: Any) -> Any:
    return _ph_json_loads(fp.read(), **options)


def _ph_attribute_msg(value: Any) -> Any:
    return _ph_lib_json_error_parts(value)[0] if type(value).__name__ == "JSONDecodeError" else value.msg


def _ph_attribute_lineno(value: Any) -> Any:
    return _ph_lib_json_error_parts(value)[1] if type(value).__name__ == "JSONDecodeError" else value.lineno


def _ph_attribute_colno(value: Any) -> Any:
    return _ph_lib_json_error_parts(value)[2] if type(value).__name__ == "JSONDecodeError" else value.colno


def _ph_attribute_pos(value: Any) -> Any:
    return _ph_lib_json_error_parts(value)[3] if type(value).__name__ == "JSONDecodeError" else value.pos
