"""Translates CPython's patterns and templates into the dialect of Monty's engine."""

import re as _ph_re
import unicodedata as _ph_unicodedata
from typing import Any, NoReturn

_ph_lib_flag_letters = {"i": 2, "m": 8, "s": 16, "u": 32, "x": 64, "a": 256}
_ph_lib_controls = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "\\": "\\"}
_ph_lib_no_character = r"[^\s\S]"


def _ph_lib_literal(character: str) -> str:
    return character if character.isalnum() else f"\\x{{{ord(character):x}}}"


class _ph_lib_Translation:
    """One pattern, translated for one kind of text.

    ASCII text gets ASCII classes, which compile much faster. `$` needs backtracking only if the text
    ends in a newline. With `only_empty`, the result matches where the pattern matches no characters.
    """

    def __init__(self, pattern: str, flags: int, is_ascii: bool, has_newline: bool, only_empty: bool) -> None:
        self.pattern, self.at, self.flags = pattern, 0, flags
        self.is_ascii, self.has_newline, self.only_empty = is_ascii, has_newline, only_empty
        self.names: dict[str, int] = {}
        self.groups = 0
        # The least width of each group, in the order in which they close.
        self.widths: dict[int, int] = {}
        # How far a match looks behind its start.
        self.reach = 1
        self.consumes = False
        # Whether an empty match can be preferred to a longer one.
        self.is_reluctant = False
        while found := self.take(r"\(\?([aimsux]+)\)"):
            self.flags |= sum([_ph_lib_flag_letters[letter] for letter in set(found[1])])
        source, self.width = self.alternatives()
        if self.at < len(pattern):
            self.fail("unbalanced parenthesis", self.at)
        self.source = f"(?{'i' if self.flags & 2 else ''}:{source})"

    def fail(self, message: str, position: int) -> NoReturn:
        raise _ph_re.error(f"{message} at position {position}")

    def take(self, expression: str) -> Any:
        found = _ph_re.match(expression, self.pattern[self.at :])
        self.at += found.end() if found else 0
        return found

    def skip(self, *texts: str) -> str:
        """Passes the first of `texts` that comes next."""
        for text in texts:
            if self.pattern.startswith(text, self.at):
                self.at += len(text)
                return text
        return ""

    def peek(self) -> str:
        while self.flags & 64 and (skipped := self.skip(" ", "\t", "\n", "\r", "\v", "\f", "#")):
            if skipped == "#":
                self.at = (self.pattern + "\n").find("\n", self.at)
        return self.pattern[self.at : self.at + 1]

    def alternatives(self) -> tuple[str, int]:
        """The translation, and the least width of a match."""
        branches = [self.sequence()]
        while self.skip("|"):
            self.is_reluctant = self.is_reluctant or branches[-1][1] == 0
            branches.append(self.sequence())
        return "|".join([source for source, _ in branches]), min([width for _, width in branches])

    def sequence(self) -> tuple[str, int]:
        sources, total = [], 0
        while self.peek() not in ("", "|", ")"):
            source, width = self.repeated(*self.atom())
            sources.append(source)
            total += width
        return "".join(sources), total

    def bounds(self) -> Any:
        if symbol := self.peek() and self.skip("*", "+", "?"):
            return int(symbol == "+"), 1 if symbol == "?" else None
        if self.peek() == "{" and (found := self.take(r"\{(?:([0-9]+)|([0-9]*),([0-9]*))\}")):
            return int(found[1] or found[2] or 0), int(found[1] or found[3]) if found[1] or found[3] else None
        return None

    def repeated(self, source: str, width: int) -> tuple[str, int]:
        start = self.at
        bounds = self.bounds()
        if bounds is None:
            return source, width
        least, most = bounds
        if self.pattern[start - 1] in "^$" and width == 0:
            self.fail("nothing to repeat", start)
        if most is not None and most < least:
            self.fail("min repeat greater than max repeat", start + 1)
        manner, start = self.skip("?", "+"), self.at
        if self.bounds():
            self.fail("multiple repeat", start)
        self.is_reluctant = self.is_reluctant or manner == "?" or width == 0
        # A look-ahead makes the engine loop. Otherwise it compiles a copy for each repeat, or refuses.
        if width == 0 or (max(least, most or 0) > 16 and not self.is_ascii):
            source = f"(?:(?!{_ph_lib_no_character}){source})"
        return f"{source}{{{least},{'' if most is None else most}}}{manner}", width * least

    def character(self, source: str) -> tuple[str, int]:
        self.consumes = True
        return _ph_lib_no_character if self.only_empty else source, 1

    def atom(self) -> tuple[str, int]:
        start = self.at
        if self.bounds():
            self.fail("nothing to repeat", start)
        symbol = self.pattern[start]
        self.at += 1
        if symbol == "(":
            return self.group(start)
        if symbol == "[":
            return self.character(self.members(start))
        if symbol == ".":
            return self.character("(?s:.)" if self.flags & 16 else ".")
        if symbol in "^$" and self.flags & 8:
            return f"(?m:{symbol})", 0
        if symbol in "^$":
            return r"\A" if symbol == "^" else r"(?=\n?\z)" if self.has_newline else r"\z", 0
        if symbol != "\\":
            return self.character(_ph_lib_literal(symbol))
        if anchor := self.skip("A", "Z", "z", "b", "B"):
            return self.anchor(anchor), 0
        if self.pattern[self.at : self.at + 1].isdigit() and (found := self.take("(?![0-7]{3})[1-9][0-9]?")):
            return self.reference(int(found[0]), start + 1)
        escaped = self.escape()
        return self.character(escaped if len(escaped) > 1 else self.span(escaped, escaped))

    def anchor(self, letter: str) -> str:
        if letter in "AZz" or (self.is_ascii and letter in "bB"):
            return "\\" + letter.replace("Z", "z")
        word = self.named_class("w")
        if letter == "b":
            return f"(?:(?<={word})(?!{word})|(?<!{word})(?={word}))"
        return f"(?:(?<={word})(?={word})|(?<!{word})(?!{word}))"

    def reference(self, group: int, position: int) -> tuple[str, int]:
        if group not in self.widths:
            self.fail(f"invalid group reference {group}", position)
        self.consumes = True
        return f"(?:\\{group})", self.widths[group]

    def named_class(self, letter: str) -> str:
        if self.is_ascii or self.flags & 256:
            members = {"d": "0-9", "w": "0-9A-Za-z_", "s": r"\t-\r " if self.flags & 256 else r"\t-\r\x1c- "}
        else:
            members = {"d": r"\d", "w": r"\p{L}\p{N}_", "s": r"\s\x1c-\x1f"}
        return f"[{'^' if letter.isupper() else ''}{members[letter.lower()]}]"

    def escape(self) -> Any:
        """After a backslash: one character, or a class."""
        start, letter = self.at - 1, self.pattern[self.at : self.at + 1]
        if not letter:
            self.fail("bad escape (end of pattern)", start)
        if letter in "xuU" and (found := self.take("x[0-9A-Fa-f]{2}|u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8}")):
            code = int(found[0][1:], 16)
            # No text here holds half of a surrogate pair.
            return _ph_lib_no_character if 0xD800 <= code <= 0xDFFF else chr(code)
        if letter in "01234567":
            return chr(int(self.take("[0-7]{1,3}")[0], 8))
        if letter == "N" and (found := self.take(r"N\{([^}]+)\}")):
            return _ph_unicodedata.lookup(found[1])
        self.at += 1
        if letter in "dDsSwW":
            return self.named_class(letter)
        if letter.isascii() and letter.isalnum() and letter not in _ph_lib_controls:
            self.fail(f"bad escape \\{letter}", start)
        return _ph_lib_controls.get(letter, letter)

    def span(self, low: str, high: str) -> str:
        return _ph_lib_literal(low) if low == high else f"{_ph_lib_literal(low)}-{_ph_lib_literal(high)}"

    def member(self, start: int) -> Any:
        if self.at >= len(self.pattern):
            self.fail("unterminated character set", start)
        self.at += 1
        return self.escape() if self.pattern[self.at - 1] == "\\" else self.pattern[self.at - 1]

    def members(self, start: int) -> str:
        negation, source = self.skip("^"), ""
        while not source or not self.skip("]"):
            first = self.at
            low = high = self.member(start)
            if not self.pattern.startswith("-]", self.at) and self.skip("-"):
                high = self.member(start)
                if _ph_lib_no_character in (low, high):
                    low = "\ue000" if low == _ph_lib_no_character else low
                    high = "\ud7ff" if high == _ph_lib_no_character else high
                    low = low if low <= high else _ph_lib_no_character
                elif len(low + high) > 2 or high < low:
                    self.fail(f"bad character range {self.pattern[first : self.at]}", first)
            source += low if len(low) > 1 else self.span(low, high)
        return f"[{negation}{source}]"

    def rest_of_group(self, start: int) -> tuple[str, int]:
        inside = self.alternatives()
        if not self.skip(")"):
            self.fail("missing ), unterminated subpattern", start)
        return inside

    def group(self, start: int) -> tuple[str, int]:
        if not self.skip("?"):
            return self.capture(start)
        if kind := self.skip(":", ">"):
            source, width = self.rest_of_group(start)
            return f"(?{kind}{source})", width
        if kind := self.skip("=", "!", "<=", "<!"):
            outside = self.only_empty, self.consumes, self.is_reluctant
            self.only_empty = False
            source, width = self.rest_of_group(start)
            self.only_empty, self.consumes, self.is_reluctant = outside
            self.reach += width if kind[0] == "<" else 0
            return f"(?{kind}{source})", 0
        if found := self.take("P<([^>]*)>"):
            if not found[1].isidentifier() or found[1] in self.names:
                self.fail(f"bad or repeated group name {found[1]!r}", start + 4)
            self.names[found[1]] = self.groups + 1
            return self.capture(start)
        if found := self.take(r"P=([^)]*)\)"):
            return self.reference(self.names.get(found[1], 0), start + 4)
        if self.take(r"#[^)]*\)"):
            return "", 0
        if found := self.take(r"\(([^)]+)\)"):
            source, _ = self.rest_of_group(start)
            return f"(?({self.names.get(found[1], found[1])}){source})", 0
        if found := self.take("([aimsux]*)(?:-([imsx]+))?:"):
            outer_flags, removed = self.flags, found[2] or ""
            for letter in found[1] + removed:
                bit = _ph_lib_flag_letters[letter]
                self.flags = self.flags & ~bit if letter in removed else self.flags | bit
            source, width = self.rest_of_group(start)
            case, self.flags = "i" if self.flags & 2 else "-i", outer_flags
            return f"(?{case}:{source})", width
        if self.take(r"[aimsux]+\)"):
            self.fail("global flags not at the start of the expression", start)
        self.fail(f"unknown extension ?{self.skip('<', 'P')}{self.peek()}", start + 1)

    def capture(self, start: int) -> tuple[str, int]:
        self.groups += 1
        number = self.groups
        source, self.widths[number] = self.rest_of_group(start)
        return f"({source})", self.widths[number]


def _ph_lib_template(template: str, groups: int, names: dict[str, int]) -> list[Any]:
    """The texts and group numbers of a replacement."""
    if "\\" not in template:
        return [template]
    parts: list[Any] = []
    for found in _ph_re.finditer(
        r"(?s)\\(?:g<([^>]*)>|(0[0-7]{0,2}|[0-3][0-7]{2})|([0-9]{1,2})|(.?))|[^\\]+", template
    ):
        name, octal, number, letter = found.groups()
        if name is not None and not name.isdigit():
            if name not in names:
                raise IndexError(f"unknown group name {name!r}")
            parts.append(names[name])
        elif name or number:
            if int(name or number) > groups:
                position = found.start() + (3 if name else 1)
                raise _ph_re.error(f"invalid group reference {int(name or number)} at position {position}")
            parts.append(int(name or number))
        elif octal:
            parts.append(chr(int(octal, 8)))
        elif letter in _ph_lib_controls:
            parts.append(_ph_lib_controls[letter])
        elif letter is not None and letter.isascii() and (letter.isalpha() or not letter):
            raise _ph_re.error(f"bad escape {found[0] if letter else '(end of pattern)'} at position {found.start()}")
        else:
            parts.append(found[0])
    return parts
