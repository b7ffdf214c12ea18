"""What Monty's `datetime` module lacks, apart from parsing."""

import datetime as _ph_datetime
import math as _ph_math
from typing import Any

from .containers import _ph_lib_named_tuple
from .numbers import _ph_lib_divide_to_even, _ph_lib_ratio

_ph_datetime_UTC = _ph_datetime.timezone.utc
_ph_datetime_MINYEAR = 1
_ph_datetime_MAXYEAR = 9999
_ph_lib_IsoCalendarDate = _ph_lib_named_tuple("IsoCalendarDate", "year week weekday")
_ph_lib_struct_time = _ph_lib_named_tuple(
    "struct_time", "tm_year tm_mon tm_mday tm_hour tm_min tm_sec tm_wday tm_yday tm_isdst"
)


def _ph_lib_microseconds(count: int) -> _ph_datetime.timedelta:
    seconds, rest = divmod(count, 1000000)
    return _ph_datetime.timedelta(seconds // 86400, seconds % 86400, rest)


def _ph_call_datetime_timedelta(
    days: Any = 0,
    seconds: Any = 0,
    microseconds: Any = 0,
    milliseconds: Any = 0,
    minutes: Any = 0,
    hours: Any = 0,
    weeks: Any = 0,
) -> _ph_datetime.timedelta:
    """Monty's takes no floats."""
    try:
        return _ph_datetime.timedelta(
            days, seconds, microseconds, milliseconds=milliseconds, minutes=minutes, hours=hours, weeks=weeks
        )
    except TypeError:
        parts = (days, seconds, microseconds, milliseconds, minutes, hours, weeks)
        if not all([isinstance(part, (int, float)) for part in parts]):
            raise
    whole, fraction = 0, 0.0
    for part, unit in zip(parts, (86400000000, 1000000, 1, 1000, 60000000, 3600000000, 604800000000)):
        scaled = (part - int(part)) * unit
        whole += int(part) * unit + int(scaled)
        fraction += scaled - int(scaled)
    top, bottom = _ph_lib_ratio(fraction)
    return _ph_lib_microseconds(_ph_lib_divide_to_even(whole * bottom + top, bottom))


def _ph_lib_scaled(span: _ph_datetime.timedelta, top: int, bottom: int) -> _ph_datetime.timedelta:
    count = (span.days * 86400 + span.seconds) * 1000000 + span.microseconds
    return _ph_lib_microseconds(_ph_lib_divide_to_even(count * top, bottom))


def _ph_lib_multiply(a: Any, b: Any) -> Any:
    if type(a) is _ph_datetime.timedelta and type(b) is float:
        return _ph_lib_scaled(a, *_ph_lib_ratio(b))
    if type(b) is _ph_datetime.timedelta and type(a) is float:
        return _ph_lib_scaled(b, *_ph_lib_ratio(a))
    return a * b


def _ph_lib_divide(a: Any, b: Any) -> Any:
    if type(a) is _ph_datetime.timedelta and type(b) is float:
        return _ph_lib_scaled(a, *_ph_lib_ratio(b)[::-1])
    return a / b


def _ph_datetime_datetime_now(tz: Any = None) -> _ph_datetime.datetime:
    return _ph_datetime.datetime.now(tz)


def _ph_datetime_datetime_utcnow() -> _ph_datetime.datetime:
    return _ph_datetime.datetime.now(_ph_datetime_UTC).replace(tzinfo=None)


_ph_datetime_datetime_today = _ph_datetime_datetime_utcnow


def _ph_datetime_date_today() -> _ph_datetime.date:
    return _ph_datetime.date.today()


def _ph_datetime_datetime_fromtimestamp(timestamp: Any, tz: Any = None) -> _ph_datetime.datetime:
    if not isinstance(timestamp, (int, float)):
        raise TypeError(f"'{type(timestamp).__name__}' object cannot be interpreted as an integer")
    count = int(timestamp) * 1000000 + round((timestamp - int(timestamp)) * 1e6)
    if not -62135596800000000 <= count < 253402300800000000:
        # The calendar repeats every 400 years.
        cycles, day = divmod(count // 86400000000, 146097)
        year = (_ph_datetime.date(1970, 1, 1) + _ph_datetime.timedelta(day)).year + 400 * cycles
        raise ValueError(f"year {year} is out of range")
    moment = _ph_datetime.datetime(1970, 1, 1) + _ph_lib_microseconds(count)
    return moment if tz is None else moment.replace(tzinfo=_ph_datetime_UTC).astimezone(tz)


def _ph_datetime_datetime_utcfromtimestamp(timestamp: Any) -> _ph_datetime.datetime:
    return _ph_datetime_datetime_fromtimestamp(timestamp)


def _ph_datetime_date_fromtimestamp(timestamp: Any) -> _ph_datetime.date:
    return _ph_datetime_datetime_fromtimestamp(_ph_math.floor(timestamp)).date()


def _ph_datetime_datetime_fromordinal(ordinal: int) -> _ph_datetime.datetime:
    if not 1 <= ordinal <= 3652059:
        raise ValueError("ordinal must be >= 1" if ordinal < 1 else "year 10000 is out of range")
    return _ph_datetime.datetime(1, 1, 1) + _ph_datetime.timedelta(ordinal - 1)


def _ph_datetime_date_fromordinal(ordinal: int) -> _ph_datetime.date:
    return _ph_datetime_datetime_fromordinal(ordinal).date()


def _ph_method_toordinal(value: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not isinstance(value, _ph_datetime.date):
        return value.toordinal(*args, **kwargs)
    return (_ph_datetime.date(value.year, value.month, value.day) - _ph_datetime.date(1, 1, 1)).days + 1


def _ph_method_isocalendar(value: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not isinstance(value, _ph_datetime.date):
        return value.isocalendar(*args, **kwargs)
    return _ph_lib_IsoCalendarDate(int(value.strftime("%G")), int(value.strftime("%V")), value.isoweekday())


def _ph_datetime_datetime_fromisocalendar(year: int, week: int, day: int) -> _ph_datetime.datetime:
    if not 1 <= week <= int(_ph_datetime.date(year, 12, 28).strftime("%V")):
        raise ValueError(f"Invalid week: {week}")
    if not 1 <= day <= 7:
        raise ValueError(f"Invalid weekday: {day} (range is [1, 7])")
    fourth = _ph_datetime.datetime(year, 1, 4)
    return fourth + _ph_datetime.timedelta(7 * (week - 1) + day - fourth.isoweekday())


def _ph_datetime_date_fromisocalendar(year: int, week: int, day: int) -> _ph_datetime.date:
    return _ph_datetime_datetime_fromisocalendar(year, week, day).date()


def _ph_method_timetuple(value: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not isinstance(value, _ph_datetime.date):
        return value.timetuple(*args, **kwargs)
    fields = [int(field) for field in value.strftime("%Y %m %d %H %M %S %j").split()]
    return _ph_lib_struct_time(*fields[:6], value.weekday(), fields[6], -1)


def _ph_method_utctimetuple(value: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not isinstance(value, _ph_datetime.datetime):
        return value.utctimetuple(*args, **kwargs)
    return _ph_method_timetuple(value.astimezone(_ph_datetime_UTC))._replace(tm_isdst=0)


def _ph_method_ctime(value: Any, /, *args: Any, **kwargs: Any) -> Any:
    return value.strftime("%c") if isinstance(value, _ph_datetime.date) else value.ctime(*args, **kwargs)
