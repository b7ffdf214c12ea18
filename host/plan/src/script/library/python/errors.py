"""CPython's words for errors that Monty words in its own way."""

from typing import Any


def _ph_lib_reword(error: Any) -> Any:
    if isinstance(error, TypeError) and str(error).endswith("'datetime.datetime' and 'datetime.datetime'"):
        if "not supported between" in str(error):
            return TypeError("can't compare offset-naive and offset-aware datetimes")
        if "for -" in str(error):
            return TypeError("can't subtract offset-naive and offset-aware datetimes")
    return error
