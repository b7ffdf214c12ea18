"""The `fnmatch` module, and what Monty's `pathlib` lacks for paths as text."""

import pathlib as _ph_pathlib
import re as _ph_re
from typing import Any

_ph_pathlib_PurePath = _ph_pathlib.Path
_ph_pathlib_PurePosixPath = _ph_pathlib.Path
_ph_lib_globs: dict[str, Any] = {}


def _ph_lib_glob_part(part: str) -> str:
    if len(part) == 1:
        return {"*": ".*", "?": "."}.get(part, f"\\x{{{ord(part):x}}}")
    is_negated = part[1] == "!"
    ranges = [(it[0], it[-1]) for it in _ph_re.findall("(?s).-.|.", part[1 + int(is_negated) : -1])]
    members = "".join([f"\\x{{{ord(low):x}}}-\\x{{{ord(high):x}}}" for low, high in ranges if low <= high])
    if not members:
        return "." if is_negated else r"[^\s\S]"
    return f"[{'^' if is_negated else ''}{members}]"


def _ph_fnmatch_fnmatch(name: str, pat: str) -> bool:
    if pat not in _ph_lib_globs:
        parts = _ph_re.findall(r"(?s)\[(?:!.|[^!])[^\]]*\]|.", pat)
        _ph_lib_globs[pat] = _ph_re.compile("(?s)" + "".join([_ph_lib_glob_part(part) for part in parts]))
    return _ph_lib_globs[pat].fullmatch(name) is not None


_ph_fnmatch_fnmatchcase = _ph_fnmatch_fnmatch


def _ph_fnmatch_filter(names: Any, pat: str) -> list[str]:
    return [name for name in names if _ph_fnmatch_fnmatch(name, pat)]


def _ph_attribute_parents(value: Any) -> Any:
    if not isinstance(value, _ph_pathlib.Path):
        return value.parents
    parts = value.parts
    return tuple([_ph_pathlib.Path(*parts[:end]) for end in range(len(parts) - 1, int(value.is_absolute()) - 1, -1)])


def _ph_attribute_anchor(value: Any) -> Any:
    return "/" * int(value.is_absolute()) if isinstance(value, _ph_pathlib.Path) else value.anchor


def _ph_method_is_relative_to(value: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not isinstance(value, _ph_pathlib.Path):
        return value.is_relative_to(*args, **kwargs)
    return _ph_pathlib.Path(*args) in (value, *_ph_attribute_parents(value))


def _ph_method_relative_to(value: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not isinstance(value, _ph_pathlib.Path):
        return value.relative_to(*args, **kwargs)
    base, ups = _ph_pathlib.Path(*args), []
    while kwargs.get("walk_up") and base.name not in ("", "..") and not _ph_method_is_relative_to(value, base):
        base = base.parent
        ups.append("..")
    if not _ph_method_is_relative_to(value, base):
        raise ValueError(f"{str(value)!r} is not in the subpath of {str(base)!r}")
    return _ph_pathlib.Path(*ups, *value.parts[len(base.parts) :])


def _ph_method_match(value: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not isinstance(value, _ph_pathlib.Path):
        return value.match(*args, **kwargs)
    pattern = _ph_pathlib.Path(*args)
    names = value.parts if pattern.is_absolute() else value.parts[int(value.is_absolute()) :][-len(pattern.parts) :]
    return len(names) == len(pattern.parts) and all([_ph_fnmatch_fnmatch(*it) for it in zip(names, pattern.parts)])
