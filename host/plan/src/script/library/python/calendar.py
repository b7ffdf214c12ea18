"""The `calendar` module."""

import datetime as _ph_datetime
from typing import Any

_ph_calendar_MONDAY = 0
_ph_calendar_TUESDAY = 1
_ph_calendar_WEDNESDAY = 2
_ph_calendar_THURSDAY = 3
_ph_calendar_FRIDAY = 4
_ph_calendar_SATURDAY = 5
_ph_calendar_SUNDAY = 6
_ph_calendar_day_name = [_ph_datetime.date(2001, 1, day).strftime("%A") for day in range(1, 8)]
_ph_calendar_day_abbr = [name[:3] for name in _ph_calendar_day_name]
_ph_calendar_month_name = ["", *[_ph_datetime.date(2001, month, 1).strftime("%B") for month in range(1, 13)]]
_ph_calendar_month_abbr = [name[:3] for name in _ph_calendar_month_name]


def _ph_calendar_isleap(year: int) -> bool:
    return year % (400 if year % 100 == 0 else 4) == 0


def _ph_calendar_leapdays(y1: int, y2: int) -> int:
    return sum([sign * ((y2 - 1) // every - (y1 - 1) // every) for sign, every in ((1, 4), (-1, 100), (1, 400))])


def _ph_calendar_weekday(year: int, month: int, day: int) -> int:
    return _ph_datetime.date(year, month, day).weekday()


def _ph_calendar_monthrange(year: int, month: int) -> tuple[int, int]:
    if not 1 <= month <= 12:
        raise ValueError(f"bad month number {month}; must be 1-12")
    days = 28 + int(_ph_calendar_isleap(year)) if month == 2 else 30 if month in (4, 6, 9, 11) else 31
    return _ph_calendar_weekday(year, month, 1), days


def _ph_calendar_monthcalendar(year: int, month: int) -> list[list[int]]:
    lead, days = _ph_calendar_monthrange(year, month)
    cells = [0] * lead + list(range(1, days + 1)) + [0] * (-(lead + days) % 7)
    return [cells[start : start + 7] for start in range(0, len(cells), 7)]


def _ph_calendar_timegm(fields: Any) -> int:
    days: int = (_ph_datetime.date(fields[0], fields[1], 1) - _ph_datetime.date(1970, 1, 1)).days + fields[2] - 1
    seconds: int = fields[3] * 3600 + fields[4] * 60 + fields[5]
    return days * 86400 + seconds
