"""`strptime` and `fromisoformat`. Monty's own need whole dates, and accept and refuse other texts than CPython's."""

import datetime as _ph_datetime
import re as _ph_re
from typing import Any

from .calendar import _ph_calendar_day_abbr, _ph_calendar_day_name, _ph_calendar_month_abbr, _ph_calendar_month_name
from .dates import _ph_datetime_date_fromisocalendar, _ph_datetime_datetime_fromisocalendar

_ph_lib_directives = {
    "Y": "[0-9]{4}",
    "G": "[0-9]{4}",
    "y": "[0-9]{2}",
    "m": "1[0-2]|0?[1-9]",
    "d": "3[01]|[12][0-9]|[0 ]?[1-9]",
    "j": "36[0-6]|3[0-5][0-9]|[12][0-9]{2}|0?[1-9][0-9]|0{0,2}[1-9]",
    "H": "2[0-3]|[01]?[0-9]",
    "I": "1[0-2]|0?[1-9]",
    "M": "[0-5]?[0-9]",
    "S": "6[01]|[0-5]?[0-9]",
    "f": "[0-9]{1,6}",
    "p": "am|pm",
    "U": "5[0-3]|[0-4]?[0-9]",
    "W": "5[0-3]|[0-4]?[0-9]",
    "V": "5[0-3]|[1-4][0-9]|0[1-9]|[0-9]",
    "w": "[0-6]",
    "u": "[1-7]",
    "z": r"[+-][0-9]{2}:?[0-5][0-9](?::?[0-5][0-9])?|(?-i:Z)",
    "Z": "utc|gmt",
    "a": "|".join(_ph_calendar_day_abbr),
    "A": "|".join(_ph_calendar_day_name),
    "b": "|".join(_ph_calendar_month_abbr[1:]),
    "B": "|".join(_ph_calendar_month_name[1:]),
}
_ph_lib_date_formats: dict[str, tuple[Any, list[str]]] = {}


def _ph_lib_date_format(format: str) -> tuple[Any, list[str]]:
    """A pattern with one group for each directive, and their letters."""
    long = {"%c": "%a %b %d %H:%M:%S %Y", "%x": "%m/%d/%y", "%X": "%H:%M:%S"}
    pattern, letters = "", []
    for part in _ph_re.findall(r"(?s)%.?|\s+|.", "".join([long.get(it, it) for it in _ph_re.split("(%.)", format)])):
        if part == "%":
            raise ValueError(f"stray % in format '{format}'")
        if part[0] != "%" or part == "%%":
            pattern += r"\s+" if part.isspace() else _ph_re.escape(part[0])
        elif part[1] in _ph_lib_directives:
            pattern += f"({_ph_lib_directives[part[1]]})"
            letters.append(part[1])
        else:
            raise ValueError(f"'{part[1]}' is a bad directive in format '{format}'")
    return _ph_re.compile(pattern, _ph_re.IGNORECASE), letters


def _ph_lib_zone(text: str | None) -> Any:
    if not text:
        return None
    digits = text[1:].replace(":", "").ljust(6, "0")
    seconds = int(digits[:2]) * 3600 + int(digits[2:4]) * 60 + int(digits[4:])
    offset = _ph_datetime.timedelta(seconds=-seconds if text[0] == "-" else seconds)
    return _ph_datetime.timezone(offset) if seconds else _ph_datetime.timezone.utc


def _ph_lib_parsed_day(found: dict[str, str]) -> _ph_datetime.date:
    year = int(found.get("Y", 1900))
    if "y" in found:
        year = int(found["y"]) + (2000 if int(found["y"]) < 69 else 1900)
    weekday = None
    if name := found.get("a") or found.get("A"):
        weekday = _ph_calendar_day_abbr.index(name[:3].title())
    elif number := found.get("u") or found.get("w"):
        weekday = (int(number) - 1) % 7
    if "G" in found or "V" in found:
        if "G" not in found or "V" not in found or weekday is None:
            raise ValueError("the ISO directives '%G' and '%V' must be used together, with a weekday directive")
        return _ph_datetime_date_fromisocalendar(int(found["G"]), int(found["V"]), weekday + 1)
    if "j" in found:
        return _ph_datetime.date(year, 1, 1) + _ph_datetime.timedelta(int(found["j"]) - 1)
    if weekday is not None and (week := found.get("U") or found.get("W")):
        first, shift = _ph_datetime.date(year, 1, 1), int("U" in found)
        lead = (first.weekday() + shift) % 7
        start = -lead if int(week) == 0 else -lead % 7 + 7 * (int(week) - 1)
        return first + _ph_datetime.timedelta(start + (weekday + shift) % 7)
    name = found.get("b") or found.get("B")
    month = _ph_calendar_month_abbr.index(name[:3].title()) if name else int(found.get("m", 1))
    return _ph_datetime.date(year, month, int(found.get("d", 1)))


def _ph_datetime_datetime_strptime(text: Any, format: str) -> _ph_datetime.datetime:
    if not isinstance(text, str):
        raise TypeError(f"strptime() argument 1 must be str, not {'None' if text is None else type(text).__name__}")
    if format not in _ph_lib_date_formats:
        _ph_lib_date_formats[format] = _ph_lib_date_format(format)
    pattern, letters = _ph_lib_date_formats[format]
    match = pattern.match(text)
    if match is None:
        raise ValueError(f"time data {text!r} does not match format {format!r}")
    if match.end() != len(text):
        raise ValueError(f"unconverted data remains: {text[match.end() :]}")
    found = dict(zip(letters, match.groups()))
    day = _ph_lib_parsed_day(found)
    hour = int(found["I"]) % 12 + 12 * (found.get("p", "").lower() == "pm") if "I" in found else int(found.get("H", 0))
    minute, second, fraction = int(found.get("M", 0)), int(found.get("S", 0)), int(found.get("f", "").ljust(6, "0"))
    zone = _ph_lib_zone(found.get("z"))
    if zone is not None and "Z" in found:
        zone = _ph_datetime.timezone(zone.utcoffset(None), found["Z"])
    return _ph_datetime.datetime(day.year, day.month, day.day, hour, minute, second, fraction, zone)


def _ph_datetime_date_strptime(text: Any, format: str) -> _ph_datetime.date:
    return _ph_datetime_datetime_strptime(text, format).date()


def _ph_datetime_time_strptime(text: Any, format: str) -> _ph_datetime.time:
    return _ph_datetime_datetime_strptime(text, format).timetz()


_ph_lib_iso_date = "([0-9]{4})(?:-([0-9]{2})-([0-9]{2})|([0-9]{2})([0-9]{2})|-?W([0-9]{2})(?:-?([0-9]))?)"
_ph_lib_iso_time = (
    "([0-9]{2})(?::?([0-9]{2})(?::?([0-9]{2})(?:[.,]([0-9]+))?)?)?(?: ?(Z|[+-][0-9]{2}(?::?[0-9]{2}(?::?[0-9]{2})?)?))?"
)


def _ph_lib_iso_fields(pattern: str, text: Any) -> tuple[Any, ...]:
    if not isinstance(text, str):
        raise TypeError("fromisoformat: argument must be str")
    match = _ph_re.fullmatch(pattern, text)
    if match is None:
        raise ValueError(f"Invalid isoformat string: {text!r}")
    return match.groups()


def _ph_lib_iso_day(fields: tuple[Any, ...]) -> _ph_datetime.date:
    if fields[5]:
        return _ph_datetime_datetime_fromisocalendar(int(fields[0]), int(fields[5]), int(fields[6] or 1)).date()
    return _ph_datetime.date(int(fields[0]), int(fields[1] or fields[3]), int(fields[2] or fields[4]))


def _ph_lib_iso_clock(fields: tuple[Any, ...]) -> _ph_datetime.time:
    hour, minute, second = [int(field or 0) for field in fields[:3]]
    return _ph_datetime.time(hour, minute, second, int((fields[3] or "").ljust(6, "0")[:6]), _ph_lib_zone(fields[4]))


def _ph_datetime_date_fromisoformat(text: Any) -> _ph_datetime.date:
    try:
        if len(text) == 10 and text[4] == "-":
            return _ph_datetime.date.fromisoformat(text)
    except (ValueError, TypeError):
        pass
    return _ph_lib_iso_day(_ph_lib_iso_fields(_ph_lib_iso_date, text))


def _ph_datetime_time_fromisoformat(text: Any) -> _ph_datetime.time:
    return _ph_lib_iso_clock(_ph_lib_iso_fields("T?" + _ph_lib_iso_time, text))


def _ph_datetime_datetime_fromisoformat(text: Any) -> _ph_datetime.datetime:
    try:
        # Monty's own is much faster, and right for the usual forms.
        if (text[4:17:3] in ("--T::", "-- ::") and text[-1] != "z") or (len(text) == 10 and text[4] == "-"):
            return _ph_datetime.datetime.fromisoformat(text)
    except (ValueError, TypeError, KeyError):
        pass
    fields = _ph_lib_iso_fields(f"(?s){_ph_lib_iso_date}(?:.{_ph_lib_iso_time})?", text)
    return _ph_datetime.datetime.combine(_ph_lib_iso_day(fields), _ph_lib_iso_clock(fields[7:]))
