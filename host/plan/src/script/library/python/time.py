"""The calendar functions of the `time` module. The local zone is UTC."""

import datetime as _ph_datetime
from typing import Any

from .calendar import _ph_calendar_timegm
from .date_parsing import _ph_datetime_datetime_strptime
from .dates import _ph_datetime_datetime_fromtimestamp, _ph_datetime_UTC, _ph_method_timetuple


def _ph_time_gmtime(seconds: Any = None) -> Any:
    moment = _ph_datetime.datetime.now() if seconds is None else _ph_datetime_datetime_fromtimestamp(seconds // 1)
    return _ph_method_timetuple(moment)._replace(tm_isdst=0)


_ph_time_localtime = _ph_time_gmtime


def _ph_time_mktime(fields: Any) -> float:
    return float(_ph_calendar_timegm(fields))


def _ph_time_strftime(format: str, fields: Any = None) -> str:
    seconds = _ph_calendar_timegm(_ph_time_gmtime() if fields is None else fields)
    return _ph_datetime_datetime_fromtimestamp(seconds, _ph_datetime_UTC).strftime(format)


def _ph_time_strptime(text: str, format: str = "%c") -> Any:
    return _ph_method_timetuple(_ph_datetime_datetime_strptime(text, format))


def _ph_time_ctime(seconds: Any = None) -> str:
    return _ph_time_strftime("%c", _ph_time_gmtime(seconds))
