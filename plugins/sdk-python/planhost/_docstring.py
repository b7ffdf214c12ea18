"""Descriptions from docstrings in the Google style."""

import inspect
import re
from typing import NamedTuple

_HEADING = re.compile(r"^(Args|Arguments|Attributes|Returns|Raises|Examples?):[ \t]*$", re.MULTILINE)
_ENTRY = re.compile(r"^(\w+)(?: \(.*?\))?:", re.MULTILINE)


class Docstring(NamedTuple):
    """What a function or a class says about itself, its members and its result."""

    summary: str
    members: dict[str, str]
    returns: str

    @classmethod
    def of(cls, documented: object) -> "Docstring":
        summary, *rest = _HEADING.split(inspect.cleandoc(documented.__doc__ or ""))
        sections = dict(zip(rest[::2], rest[1::2], strict=True))
        members: dict[str, str] = {}
        for heading in ("Args", "Arguments", "Attributes"):
            _, *entries = _ENTRY.split(inspect.cleandoc(sections.get(heading, "")))
            members.update(zip(entries[::2], map(_unwrap, entries[1::2]), strict=True))
        return cls(_unwrap(summary), members, _unwrap(sections.get("Returns", "")))


def _unwrap(text: str) -> str:
    """Joins the lines of each paragraph."""
    return "\n\n".join(" ".join(paragraph.split()) for paragraph in re.split(r"\n\s*\n", text.strip()))
