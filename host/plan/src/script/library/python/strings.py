"""The `string` module, and methods of `str` and `bytes`."""

import re as _ph_re
from typing import Any

from .numbers import _ph_call_builtins_bytes

_ph_string_ascii_lowercase = "abcdefghijklmnopqrstuvwxyz"
_ph_string_ascii_uppercase = _ph_string_ascii_lowercase.upper()
_ph_string_ascii_letters = _ph_string_ascii_lowercase + _ph_string_ascii_uppercase
_ph_string_digits = "0123456789"
_ph_string_hexdigits = "0123456789abcdefABCDEF"
_ph_string_octdigits = "01234567"
_ph_string_punctuation = "".join([chr(code) for code in range(33, 127) if not chr(code).isalnum()])
_ph_string_whitespace = " \t\n\r\v\f"
_ph_string_printable = _ph_string_digits + _ph_string_ascii_letters + _ph_string_punctuation + _ph_string_whitespace

# What the bytes from 0x80 to 0x9f are. The five that have no meaning stand for themselves.
_ph_lib_windows_1252 = "€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ"


def _ph_string_capwords(s: str, sep: str | None = None) -> str:
    return (sep or " ").join([word.capitalize() for word in s.split(sep)])


class _ph_string_Template:
    def __init__(self, template: str) -> None:
        self.template = template

    def _parts(self) -> list[str]:
        """Text and what follows a `$`, in turns."""
        return _ph_re.split(r"\$(\$|[A-Za-z_][A-Za-z0-9_]*|\{[A-Za-z_][A-Za-z0-9_]*\}|)", self.template)

    def _fill(self, mapping: Any, named: dict[str, Any], is_safe: bool) -> str:
        parts = self._parts()
        filled = [parts[0]]
        for index in range(1, len(parts), 2):
            name = parts[index].strip("{}")
            if name == "$":
                filled.append("$")
            elif not name and not is_safe:
                lines = (
                    "".join([it if at % 2 == 0 else "$" + it for at, it in enumerate(parts[:index])]) + "$"
                ).splitlines()
                raise ValueError(f"Invalid placeholder in string: line {len(lines)}, col {len(lines[-1])}")
            else:
                try:
                    filled.append(str(named[name] if name in named else mapping[name]) if name else "$")
                except KeyError:
                    if not is_safe:
                        raise
                    filled.append("$" + parts[index])
            filled.append(parts[index + 1])
        return "".join(filled)

    def substitute(self, mapping: Any = None, /, **named: Any) -> str:
        return self._fill({} if mapping is None else mapping, named, False)

    def safe_substitute(self, mapping: Any = None, /, **named: Any) -> str:
        return self._fill({} if mapping is None else mapping, named, True)

    def get_identifiers(self) -> list[str]:
        return list(dict.fromkeys([part.strip("{}") for part in self._parts()[1::2] if part not in ("", "$")]))

    def is_valid(self) -> bool:
        return "" not in self._parts()[1::2]


def _ph_builtins_ascii(value: Any) -> str:
    return f"{value!a}"


def _ph_builtins_str_maketrans(old: Any, new: Any = None, dropped: str = "") -> dict[int, Any]:
    if new is None:
        return {ord(key) if isinstance(key, str) else key: value for key, value in old.items()}
    if len(old) != len(new):
        raise ValueError("the first two maketrans arguments must have equal length")
    return {**{ord(a): ord(b) for a, b in zip(old, new)}, **{ord(character): None for character in dropped}}


def _ph_method_maketrans(value: Any, /, *args: Any, **kwargs: Any) -> Any:
    return _ph_builtins_str_maketrans(*args) if isinstance(value, str) else value.maketrans(*args, **kwargs)


def _ph_method_translate(value: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not isinstance(value, str):
        return value.translate(*args, **kwargs)
    changes = {}
    for character in set(value):
        try:
            new = args[0][ord(character)]
        except LookupError:
            new = character
        changes[character] = chr(new) if isinstance(new, int) else new or ""
    return "".join([changes[character] for character in value])


def _ph_method_format_map(value: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not isinstance(value, str):
        return value.format_map(*args, **kwargs)
    named: dict[str, Any] = {}
    # Each key is read only once the format asks for it, so that a defaultdict can supply it.
    while True:
        try:
            return value.format(**named)
        except KeyError as missing:
            if missing.args[0] in named or "{" + missing.args[0] not in value:
                raise
            named[missing.args[0]] = args[0][missing.args[0]]


def _ph_lib_byte_alphabet(encoding: str) -> str:
    """The character of each byte, in an encoding of single bytes that Monty lacks. Empty for any other."""
    name = encoding.lower().replace("-", "").replace("_", "")
    if name not in ("latin1", "iso88591", "cp1252", "windows1252"):
        return ""
    latin = "".join([chr(code) for code in range(256)])
    if not name.endswith("1252"):
        return latin
    return latin[:128] + "".join([it if ord(it) > 255 else "\ufffd" for it in _ph_lib_windows_1252]) + latin[160:]


def _ph_lib_is_signed_utf8(encoding: str) -> bool:
    return encoding.lower().replace("_", "-") == "utf-8-sig"


def _ph_lib_encode(text: str, encoding: str = "utf-8", errors: str = "strict") -> bytes:
    if _ph_lib_is_signed_utf8(encoding):
        return ("\ufeff" + text).encode()
    alphabet = _ph_lib_byte_alphabet(encoding)
    if not alphabet:
        return text.encode(encoding, errors)
    codes = {character: code for code, character in enumerate(alphabet) if character != "\ufffd"}
    # For a character that the alphabet lacks, ASCII raises or substitutes in the same way.
    return _ph_call_builtins_bytes(
        [code for it in text for code in ([codes[it]] if it in codes else it.encode("ascii", errors))]
    )


def _ph_lib_decode(data: bytes, encoding: str = "utf-8", errors: str = "strict") -> str:
    if _ph_lib_is_signed_utf8(encoding):
        return data.decode("utf-8", errors).removeprefix("\ufeff")
    alphabet = list(_ph_lib_byte_alphabet(encoding))
    if not alphabet:
        return data.decode(encoding, errors)
    return "".join(
        [alphabet[it] if alphabet[it] != "\ufffd" else bytes.fromhex(f"{it:x}").decode("ascii", errors) for it in data]
    )


def _ph_method_encode(value: Any, /, *args: Any, **kwargs: Any) -> Any:
    if isinstance(value, str) and (args or kwargs):
        return _ph_lib_encode(value, *args, **kwargs)
    return value.encode(*args, **kwargs)


def _ph_method_decode(value: Any, /, *args: Any, **kwargs: Any) -> Any:
    if isinstance(value, bytes) and (args or kwargs):
        return _ph_lib_decode(value, *args, **kwargs)
    return value.decode(*args, **kwargs)
