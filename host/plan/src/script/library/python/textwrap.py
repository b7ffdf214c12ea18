"""The `textwrap` module."""

import re as _ph_re
from typing import Any

from .strings import _ph_string_whitespace


def _ph_textwrap_dedent(text: str) -> str:
    lines = [line if line.strip(" \t") else "" for line in text.split("\n")]
    margins = [line[: len(line) - len(line.lstrip(" \t"))] for line in lines if line]
    shared = min(margins, default="")
    while not all([margin.startswith(shared) for margin in margins]):
        shared = shared[:-1]
    return "\n".join([line[len(shared) :] for line in lines])


def _ph_textwrap_indent(text: str, prefix: str, predicate: Any = None) -> str:
    lines = text.splitlines(True)
    return "".join([prefix + line if (predicate(line) if predicate else line.strip()) else line for line in lines])


def _ph_lib_syllables(word: str) -> list[str]:
    """The parts of a word between which a line may end: after a hyphen between letters, and around a dash."""
    if "-" not in word:
        return [word]
    # One character for each: a letter, a digit, punctuation that may end a word, a hyphen, or another.
    shape = "".join(
        [
            "0" if it.isdecimal() else "a" if it.isalnum() or it == "_" else "." if it in "!\"'&.,?" else it
            for it in word
        ]
    )
    cuts = {found.end() for found in _ph_re.finditer("(?:(?<=aa)|(?<=a-a))-(?=a-?a)", shape)}
    for dash in _ph_re.finditer("(?<=[a0.])--+(?=[a0])", shape):
        cuts.update(dash.span())
    ends = sorted(cuts)
    return [word[start:end] for start, end in zip([0, *ends], [*ends, len(word)])]


def _ph_lib_long_word_cut(word: str, room: int, break_on_hyphens: bool) -> int:
    hyphen = word[:room].rfind("-") if break_on_hyphens and len(word) > room else -1
    return hyphen + 1 if hyphen > 0 and word[:hyphen].strip("-") else room


def _ph_lib_last_line(lines: list[str], indent: str, line: list[str], width: int, placeholder: str) -> list[str]:
    """`lines`, ended with as much of `line` as leaves room for the placeholder."""
    while line and not (line[-1].strip() and len(indent + "".join(line) + placeholder) <= width):
        line.pop()
    if line:
        return [*lines, indent + "".join(line) + placeholder]
    if lines and len(lines[-1].rstrip() + placeholder) <= width:
        return [*lines[:-1], lines[-1].rstrip() + placeholder]
    return [*lines, indent + placeholder.lstrip()]


def _ph_textwrap_wrap(
    text: str,
    width: int = 70,
    *,
    initial_indent: str = "",
    subsequent_indent: str = "",
    expand_tabs: bool = True,
    tabsize: int = 8,
    replace_whitespace: bool = True,
    drop_whitespace: bool = True,
    break_long_words: bool = True,
    break_on_hyphens: bool = True,
    max_lines: int | None = None,
    placeholder: str = " [...]",
) -> list[str]:
    if width <= 0:
        raise ValueError(f"invalid width {width!r} (must be > 0)")
    if (
        max_lines is not None
        and len((subsequent_indent if max_lines > 1 else initial_indent) + placeholder.lstrip()) > width
    ):
        raise ValueError("placeholder too large for max width")
    text = text.expandtabs(tabsize) if expand_tabs else text
    text = _ph_re.sub(f"[{_ph_string_whitespace}]", " ", text) if replace_whitespace else text
    words = [word for word in _ph_re.split(f"([{_ph_string_whitespace}]+)", text) if word]
    waiting = [part for word in words for part in (_ph_lib_syllables(word) if break_on_hyphens else [word])][::-1]
    lines: list[str] = []
    while waiting:
        indent = subsequent_indent if lines else initial_indent
        room = limit = width - len(indent)
        if drop_whitespace and lines and not waiting[-1].strip():
            waiting.pop()
        line = []
        while waiting and len(waiting[-1]) <= room:
            room -= len(waiting[-1])
            line.append(waiting.pop())
        if waiting and len(waiting[-1]) > limit:
            if break_long_words and (room > 0 or limit < 1):
                cut = _ph_lib_long_word_cut(waiting[-1], room if limit > 0 else 1, break_on_hyphens)
                line.append(waiting[-1][:cut])
                waiting[-1] = waiting[-1][cut:]
            elif not line:
                line.append(waiting.pop())
        if drop_whitespace and line and not line[-1].strip():
            line.pop()
        if not line:
            continue
        is_all = not waiting or (drop_whitespace and len(waiting) == 1 and not waiting[0].strip())
        if max_lines is not None and len(lines) + 1 >= max_lines and not (is_all and len("".join(line)) <= limit):
            return _ph_lib_last_line(lines, indent, line, width, placeholder)
        lines.append(indent + "".join(line))
    return lines


def _ph_textwrap_fill(text: str, width: int = 70, **options: Any) -> str:
    return "\n".join(_ph_textwrap_wrap(text, width, **options))


def _ph_textwrap_shorten(text: str, width: int, **options: Any) -> str:
    return _ph_textwrap_fill(" ".join(text.split()), width, max_lines=1, **options)
