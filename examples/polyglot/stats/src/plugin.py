"""The actions of stats."""

import math
import statistics
from dataclasses import dataclass

from planhost import Failure, Plugin

plugin = Plugin("stats", version="0.1.0", description="Summarises tables.")


@dataclass
class Group:
    """The rows that have the same text in one column.

    Attributes:
        label: That text.
        value: Their median.
    """

    label: str
    value: float


@plugin.action("pure", output="groups")
def medians(rows: list[dict[str, str]], by: str, of: str) -> list[Group]:
    """Groups rows by one column, and finds each group's median of another.

    Args:
        rows: A table, as `csv.parse` gives it.
        by: The column that names the groups.
        of: The column of numbers.

    Returns:
        The groups, the largest median first.
    """
    samples: dict[str, list[float]] = {}
    for place, row in enumerate(rows, 1):
        if by not in row or of not in row:
            raise Failure("unknown-column", f"row {place} needs the columns `{by}` and `{of}`")
        samples.setdefault(row[by], []).append(_number(row[of], place))
    groups = [Group(label, statistics.median(values)) for label, values in samples.items()]
    return sorted(groups, key=lambda group: -group.value)


def _number(text: str, place: int) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise Failure("not-a-number", f"row {place}: `{text}` is not a number")
    return number
