"""The `re` module, over Monty's engine."""

import re as _ph_re
from typing import Any

from .regex_syntax import _ph_lib_template, _ph_lib_Translation

_ph_re_U = 32
_ph_re_UNICODE = 32
_ph_re_X = 64
_ph_re_VERBOSE = 64
_ph_lib_patterns: dict[tuple[str, int], Any] = {}


class _ph_re_Match:
    pos = 0
    _endpos = None

    def __init__(self, pattern: Any, string: str, found: Any, offset: int = 0) -> None:
        """`found` is the engine's match in `string[offset:]`."""
        self.re, self.string, self._found, self._offset = pattern, string, found, offset

    def _number(self, group: Any) -> Any:
        return self.re.groupindex.get(group, group)

    def __getitem__(self, group: Any) -> Any:
        return self._found.group(self.re.groupindex.get(group, group))

    def group(self, group: Any = 0, *more: Any) -> Any:
        if more:
            return tuple([self[it] for it in (group, *more)])
        return self._found.group(self.re.groupindex.get(group, group))

    def groups(self, default: Any = None) -> Any:
        found = self._found.groups()
        return found if default is None else tuple([default if it is None else it for it in found])

    def groupdict(self, default: Any = None) -> dict[str, Any]:
        found = self.groups(default)
        return {name: found[number - 1] for name, number in self.re.groupindex.items()}

    def span(self, group: Any = 0) -> tuple[int, int]:
        start, end = self._found.span(self._number(group))
        return (start, end) if start < 0 else (start + self._offset, end + self._offset)

    def start(self, group: Any = 0) -> int:
        return self.span(group)[0]

    def end(self, group: Any = 0) -> int:
        return self.span(group)[1]

    def _fill(self, parts: list[Any]) -> str:
        return "".join([part if isinstance(part, str) else self._found.group(part) or "" for part in parts])

    def expand(self, template: str) -> str:
        return self._fill(_ph_lib_template(template, self.re.groups, self.re.groupindex))

    def __repr__(self) -> str:
        return f"<re.Match object; span={self.span()}, match={repr(self[0])[:50]}>"


def _ph_attribute_endpos(value: Any) -> Any:
    if not isinstance(value, _ph_re_Match):
        return value.endpos
    return len(value.string) if value._endpos is None else value._endpos


def _ph_attribute_lastindex(value: Any) -> Any:
    if not isinstance(value, _ph_re_Match):
        return value.lastindex
    closed = [(value.end(group), order, group) for order, group in enumerate(value.re._parsed.widths)]
    return max(closed)[2] if closed and max(closed)[0] >= 0 else None


def _ph_attribute_lastgroup(value: Any) -> Any:
    if not isinstance(value, _ph_re_Match):
        return value.lastgroup
    return {number: name for name, number in value.re.groupindex.items()}.get(_ph_attribute_lastindex(value))


class _ph_re_Pattern:
    def __init__(self, pattern: str, flags: int) -> None:
        parsed = _ph_lib_Translation(pattern, flags, True, False, False)
        self.pattern, self.groups, self.groupindex = pattern, parsed.groups, parsed.names
        self.flags = parsed.flags if parsed.flags & 256 else parsed.flags | 32
        self._parsed = parsed
        # The engine finds no empty match beside another match, where CPython does.
        self._is_plain = parsed.width > 0 or not parsed.consumes
        self._engines: dict[Any, Any] = {}

    def _engine(self, text: Any, before: str = "", after: str = "", only_empty: bool = False) -> Any:
        if not isinstance(text, str):
            raise TypeError(f"expected string or bytes-like object, got '{type(text).__name__}'")
        key = (text.isascii(), text.endswith("\n"), before, after, only_empty)
        engine = self._engines.get(key)
        if engine is None:
            is_usual = key[0] and not key[1] and not only_empty
            parsed = (
                self._parsed if is_usual else _ph_lib_Translation(self.pattern, self.flags, key[0], key[1], only_empty)
            )
            engine = self._engines[key] = _ph_re.compile(before + parsed.source + after)
        return engine

    def _find(self, text: str, pos: int, endpos: Any, gap: str, after: str = "", must_advance: bool = False) -> Any:
        """The engine starts only at the start of a text, so it gets one with just enough before `pos`."""
        kept = text if endpos is None else text[: max(endpos, 0)]
        pos = min(max(pos, 0), len(text))
        if pos > len(kept):
            return None
        offset = max(pos - self._parsed.reach, 0)
        lead, kept = f"\\A(?s:.{{{pos - offset}}})", kept[offset:]
        found = self._engine(kept, f"{lead}{gap}\\K", f"(?<!{lead})" if must_advance else after).search(kept)
        if found is None:
            return None
        match: Any = _ph_re_Match(self, text, found, offset)
        match.pos, match._endpos = pos, offset + len(kept)
        return match

    def search(self, string: str, pos: int = 0, endpos: Any = None) -> Any:
        if pos or endpos is not None:
            return self._find(string, pos, endpos, "(?s:.*?)")
        found = self._engine(string).search(string)
        return found and _ph_re_Match(self, string, found)

    def match(self, string: str, pos: int = 0, endpos: Any = None) -> Any:
        if pos or endpos is not None:
            return self._find(string, pos, endpos, "")
        found = self._engine(string, r"\A").search(string)
        return found and _ph_re_Match(self, string, found)

    def fullmatch(self, string: str, pos: int = 0, endpos: Any = None) -> Any:
        if pos or endpos is not None:
            return self._find(string, pos, endpos, "", r"\z")
        found = self._engine(string, r"\A", r"\z").search(string)
        return found and _ph_re_Match(self, string, found)

    def _one_by_one(self, text: str, pos: int, endpos: Any) -> list[Any]:
        """Always right, but copies the rest of the text for each match."""
        matches: list[Any] = []
        match = self.search(text, pos, endpos)
        while match:
            matches.append(match)
            match.pos = matches[0].pos
            match = self._find(text, match.end(), endpos, "(?s:.*?)", "", not match[0])
        return matches

    def _matches(self, text: str, pos: int = 0, endpos: Any = None) -> list[Any]:
        if pos or endpos is not None:
            return self._one_by_one(text, pos, endpos)
        found = self._engine(text).finditer(text)
        if not self._is_plain:
            skipped = {it.end() for it in found} - {it.start() for it in found}
            found += [it for it in self._engine(text, "", "", True).finditer(text) if it.start() in skipped]
            found.sort(key=lambda it: it.start())
            # After an empty match, CPython also tries for a longer one at the same place.
            for it in found if self._parsed.is_reluctant else []:
                if not it.group() and self._find(text, it.start(), None, "", "", True):
                    return self._one_by_one(text, 0, None)
        return [_ph_re_Match(self, text, it) for it in found]

    def finditer(self, string: str, pos: int = 0, endpos: Any = None) -> Any:
        return iter(self._matches(string, pos, endpos))

    def findall(self, string: str, pos: int = 0, endpos: Any = None) -> Any:
        if self._is_plain and not pos and endpos is None:
            return self._engine(string).findall(string)
        matches = self._matches(string, pos, endpos)
        return [match.groups("") if self.groups > 1 else match[self.groups] or "" for match in matches]

    def _cut(self, text: str, limit: int) -> tuple[list[str], list[Any]]:
        """The first matches, and the texts around them."""
        matches = self._matches(text)[: max(limit, 0) if limit else None]
        edges = [0, *[edge for match in matches for edge in match.span()], len(text)]
        # A slice of a text takes time in proportion to where it starts.
        characters = list(text)
        return ["".join(characters[start:end]) for start, end in zip(edges[::2], edges[1::2])], matches

    def split(self, string: str, maxsplit: int = 0) -> Any:
        if self._parsed.width > 0:
            return self._engine(string).split(string, maxsplit)
        texts, matches = self._cut(string, maxsplit)
        return [part for text, match in zip(texts, matches) for part in (text, *match.groups())] + texts[-1:]

    def subn(self, repl: Any, string: str, count: int = 0) -> tuple[str, int]:
        parts = _ph_lib_template(repl, self.groups, self.groupindex) if isinstance(repl, str) else None
        texts, matches = self._cut(string, count)
        pieces = []
        for text, match in zip(texts, matches):
            new = repl(match) if parts is None else match._fill(parts)
            pieces += [text, "" if new is None else new]
        return "".join(pieces + texts[-1:]), len(matches)

    def sub(self, repl: Any, string: str, count: int = 0) -> Any:
        if not (self._is_plain and isinstance(repl, str)):
            return self.subn(repl, string, count)[0]
        if "\\" in repl:
            parts = _ph_lib_template(repl, self.groups, self.groupindex)
            repl = "".join([it.replace("\\", "\\\\") if isinstance(it, str) else f"\\g<{it}>" for it in parts])
        return self._engine(string).sub(repl, string, count)

    def __repr__(self) -> str:
        names = {2: "IGNORECASE", 8: "MULTILINE", 16: "DOTALL", 64: "VERBOSE", 256: "ASCII"}
        flags = "|".join([f"re.{name}" for bit, name in names.items() if self.flags & bit])
        return f"re.compile({self.pattern!r}{flags and ', ' + flags})"


def _ph_re_compile(pattern: Any, flags: int = 0) -> Any:
    compiled = _ph_lib_patterns.get((pattern, flags))
    if compiled is not None:
        return compiled
    if isinstance(pattern, _ph_re_Pattern):
        if flags:
            raise ValueError("cannot process flags argument with a compiled pattern")
        return pattern
    if not isinstance(pattern, str):
        raise TypeError("first argument must be string or compiled pattern")
    if len(_ph_lib_patterns) >= 100:
        _ph_lib_patterns.clear()
    compiled = _ph_lib_patterns[pattern, flags] = _ph_re_Pattern(pattern, flags)
    return compiled


def _ph_re_search(pattern: Any, string: str, flags: int = 0) -> Any:
    return _ph_re_compile(pattern, flags).search(string)


def _ph_re_match(pattern: Any, string: str, flags: int = 0) -> Any:
    return _ph_re_compile(pattern, flags).match(string)


def _ph_re_fullmatch(pattern: Any, string: str, flags: int = 0) -> Any:
    return _ph_re_compile(pattern, flags).fullmatch(string)


def _ph_re_finditer(pattern: Any, string: str, flags: int = 0) -> Any:
    return _ph_re_compile(pattern, flags).finditer(string)


def _ph_re_findall(pattern: Any, string: str, flags: int = 0) -> Any:
    return _ph_re_compile(pattern, flags).findall(string)


def _ph_re_split(pattern: Any, string: str, maxsplit: int = 0, flags: int = 0) -> Any:
    return _ph_re_compile(pattern, flags).split(string, maxsplit)


def _ph_re_sub(pattern: Any, repl: Any, string: str, count: int = 0, flags: int = 0) -> Any:
    return _ph_re_compile(pattern, flags).sub(repl, string, count)


def _ph_re_subn(pattern: Any, repl: Any, string: str, count: int = 0, flags: int = 0) -> Any:
    return _ph_re_compile(pattern, flags).subn(repl, string, count)
