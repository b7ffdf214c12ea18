"""Small changes to JSON Schemas."""

from collections.abc import Callable
from typing import Any

Json = dict[str, Any]


def moved(schema: Json, pointer: str) -> Json:
    """The schema for a place inside another, which its references must then start from."""

    def move(node: Json) -> Json:
        reference = node.get("$ref")
        is_local = isinstance(reference, str) and reference.startswith("#")
        return node | {"$ref": f"#{pointer}{node['$ref'][1:]}"} if is_local else node

    return dict(_edited(schema, move))


def with_bytes(schema: Json) -> Json:
    """Says `bytes` as the host does, where pydantic says `binary`."""

    def respell(node: Json) -> Json:
        if node.get("format") != "binary":
            return node
        # pydantic checks the lengths, which here would count the base64 text.
        kept = {key: value for key, value in node.items() if key not in ("format", "minLength", "maxLength")}
        return kept | {"contentEncoding": "base64"}

    return dict(_edited(schema, respell))


def with_iso_dates(schema: Json) -> Json:
    """Refuses a date such as "2026", which pydantic would read as seconds since 1970."""

    def narrow(node: Json) -> Json:
        is_date = node.get("format") in ("date", "date-time")
        return {"pattern": "^[0-9]{4}-[0-9]{2}-[0-9]{2}"} | node if is_date else node

    return dict(_edited(schema, narrow))


def object_of(properties: dict[str, Json], required: list[str]) -> Json:
    """An object with exactly these properties, each of which has its own definitions."""
    placed = {name: moved(schema, f"/properties/{name}") for name, schema in properties.items()}
    return {"type": "object", "properties": placed, "required": required, "additionalProperties": False}


def _edited(node: Any, edit: Callable[[Json], Json]) -> Any:
    if isinstance(node, dict):
        return edit({key: _edited(value, edit) for key, value in node.items()})
    return [_edited(item, edit) for item in node] if isinstance(node, list) else node
