"""The `statistics` module. Sums are exact, and are rounded once."""

import bisect as _ph_bisect
import collections as _ph_collections
import decimal as _ph_decimal
import math as _ph_math
from typing import Any

from .containers import _ph_lib_named_tuple
from .numbers import _ph_lib_ratio

_ph_statistics_StatisticsError = ValueError
_ph_lib_LinearRegression = _ph_lib_named_tuple("LinearRegression", "slope intercept")


def _ph_lib_sample(data: Any, least: int, message: str) -> list[Any]:
    values = list(data)
    if len(values) < least:
        raise ValueError(message)
    return values


def _ph_lib_number_type(values: list[Any]) -> Any:
    found: Any = int
    for value in values:
        if isinstance(value, (float, _ph_decimal.Decimal)):
            found = type(value)
        elif not isinstance(value, int):
            raise TypeError(f"can't convert type '{type(value).__name__}' to numerator/denominator")
    return found


def _ph_lib_common_denominator(values: list[Any]) -> tuple[list[int], int]:
    ratios = [_ph_lib_ratio(value) for value in values]
    common = _ph_math.lcm(*{bottom for _, bottom in ratios})
    return [top * (common // bottom) for top, bottom in ratios], common


def _ph_lib_quotient(top: int, bottom: int, kind: Any) -> Any:
    if kind is _ph_decimal.Decimal:
        return kind(top) / kind(bottom)
    return top // bottom if kind is int and top % bottom == 0 else top / bottom


def _ph_lib_not_finite(values: list[Any]) -> list[float]:
    return [value for value in values if isinstance(value, float) and not _ph_math.isfinite(value)]


def _ph_statistics_mean(data: Any) -> Any:
    values = _ph_lib_sample(data, 1, "mean requires at least one data point")
    kind = _ph_lib_number_type(values)
    if kind is int:
        return _ph_lib_quotient(sum(values), len(values), kind)
    if special := _ph_lib_not_finite(values):
        return sum(special)
    tops, bottom = _ph_lib_common_denominator(values)
    return _ph_lib_quotient(sum(tops), bottom * len(values), kind)


def _ph_statistics_fmean(data: Any, weights: Any = None) -> float:
    values = _ph_lib_sample(data, 1, "fmean requires at least one data point")
    if weights is None:
        return _ph_math.fsum(values) / len(values)
    weights = list(weights)
    if len(weights) != len(values):
        raise ValueError("data and weights must be the same length")
    if not _ph_math.fsum(weights):
        raise ValueError("sum of weights must be non-zero")
    return _ph_math.fsum([value * weight for value, weight in zip(values, weights)]) / _ph_math.fsum(weights)


def _ph_statistics_geometric_mean(data: Any) -> float:
    values = _ph_lib_sample(data, 1, "Must have a non-empty dataset")
    if min(values) < 0:
        raise ValueError("No negative inputs allowed")
    return 0.0 if 0 in values else _ph_math.exp(_ph_statistics_fmean([_ph_math.log(value) for value in values]))


def _ph_statistics_harmonic_mean(data: Any, weights: Any = None) -> Any:
    values = _ph_lib_sample(data, 1, "harmonic_mean requires at least one data point")
    if min(values) < 0:
        raise ValueError("harmonic mean does not support negative values")
    if len(values) == 1 and weights is None:
        return values[0]
    weights = [1] * len(values) if weights is None else list(weights)
    if len(weights) != len(values):
        raise ValueError("Number of weights does not match data size")
    pairs = [(value, weight) for value, weight in zip(values, weights) if weight]
    if any([value == 0 for value, _ in pairs]):
        return 0
    parts = [weight / value for value, weight in pairs]
    tops, bottom = _ph_lib_common_denominator(parts)
    weight_tops, weight_bottom = _ph_lib_common_denominator(weights)
    return _ph_lib_quotient(sum(weight_tops) * bottom, weight_bottom * sum(tops), _ph_lib_number_type(parts))


def _ph_lib_middle(data: Any) -> list[Any]:
    """The one or two values in the middle."""
    values = sorted(_ph_lib_sample(data, 1, "no median for empty data"))
    return values[(len(values) - 1) // 2 : len(values) // 2 + 1]


def _ph_statistics_median(data: Any) -> Any:
    middle = _ph_lib_middle(data)
    return middle[0] if len(middle) == 1 else (middle[0] + middle[1]) / 2


def _ph_statistics_median_low(data: Any) -> Any:
    return _ph_lib_middle(data)[0]


def _ph_statistics_median_high(data: Any) -> Any:
    return _ph_lib_middle(data)[-1]


def _ph_statistics_multimode(data: Any) -> list[Any]:
    counts = _ph_collections.Counter(list(data))
    most = max(counts.values(), default=0)
    return [value for value, count in counts.items() if count == most]


def _ph_statistics_mode(data: Any) -> Any:
    return _ph_statistics_multimode(_ph_lib_sample(data, 1, "no mode for empty data"))[0]


def _ph_statistics_quantiles(data: Any, *, n: int = 4, method: str = "exclusive") -> list[Any]:
    if n < 1:
        raise ValueError("n must be at least 1")
    if method not in ("exclusive", "inclusive"):
        raise ValueError(f"Unknown method: {method!r}")
    values = sorted(_ph_lib_sample(data, 1, "must have at least one data point"))
    if len(values) == 1:
        return values * (n - 1)
    cuts = []
    for cut in range(1, n):
        # Where the cut lies among the indices, times n.
        place = cut * (len(values) - 1) if method == "inclusive" else cut * (len(values) + 1) - n
        below = min(max(place // n, 0), len(values) - 2)
        share = place - below * n
        cuts.append((values[below] * (n - share) + values[below + 1] * share) / n)
    return cuts


def _ph_lib_square_root(top: int, bottom: int, kind: Any) -> Any:
    if kind is _ph_decimal.Decimal:
        with _ph_decimal.localcontext() as context:
            context.prec = 2 * context.prec + 10
            precise = (kind(top) / kind(bottom)).sqrt()
        return +precise
    shift = max(0, len(bin(bottom)) - len(bin(top))) + 64
    root = _ph_math.isqrt((top << (2 * shift)) // bottom)
    # A last odd bit stands for the remainder, so that the division rounds as the exact root would.
    inexact = root * root * bottom != top << (2 * shift)
    return (2 * root + int(inexact)) / (2 << shift)


def _ph_lib_spread(name: str, data: Any, centre: Any) -> Any:
    """The function `name`, one of the four variances and deviations."""
    lost = 0 if name[0] == "p" else 1
    values = _ph_lib_sample(
        data, lost + 1, f"{name} requires at least {'two data points' if lost else 'one data point'}"
    )
    kind = _ph_lib_number_type(values)
    if special := _ph_lib_not_finite(values):
        return sum(special)
    if centre is None:
        tops, bottom = _ph_lib_common_denominator(values)
        top = len(tops) * sum([it * it for it in tops]) - sum(tops) ** 2
        bottom = bottom * bottom * len(tops)
    else:
        squares = [(value - centre) * (value - centre) for value in values]
        kind = _ph_lib_number_type(squares)
        tops, bottom = _ph_lib_common_denominator(squares)
        top = sum(tops)
    bottom *= len(values) - lost
    return _ph_lib_square_root(top, bottom, kind) if name.endswith("stdev") else _ph_lib_quotient(top, bottom, kind)


def _ph_statistics_variance(data: Any, xbar: Any = None) -> Any:
    return _ph_lib_spread("variance", data, xbar)


def _ph_statistics_pvariance(data: Any, mu: Any = None) -> Any:
    return _ph_lib_spread("pvariance", data, mu)


def _ph_statistics_stdev(data: Any, xbar: Any = None) -> Any:
    return _ph_lib_spread("stdev", data, xbar)


def _ph_statistics_pstdev(data: Any, mu: Any = None) -> Any:
    return _ph_lib_spread("pstdev", data, mu)


def _ph_lib_paired_sum(name: str, x: Any, y: Any) -> float:
    """The sum of the products of the distances from the means."""
    if len(x) != len(y):
        raise ValueError(f"{name} requires that both inputs have same number of data points")
    if len(x) < 2:
        raise ValueError(f"{name} requires at least two data points")
    x_mean, y_mean = _ph_statistics_fmean(x), _ph_statistics_fmean(y)
    return _ph_math.fsum([(a - x_mean) * (b - y_mean) for a, b in zip(x, y)])


def _ph_statistics_covariance(x: Any, y: Any) -> float:
    return _ph_lib_paired_sum("covariance", x, y) / (len(x) - 1)


def _ph_lib_ranks(values: Any) -> list[float]:
    ordered = sorted(values)
    return [(_ph_bisect.bisect_left(ordered, it) + _ph_bisect.bisect_right(ordered, it)) / 2 for it in values]


def _ph_statistics_correlation(x: Any, y: Any, *, method: str = "linear") -> float:
    if method == "ranked":
        x, y = _ph_lib_ranks(x), _ph_lib_ranks(y)
    elif method != "linear":
        raise ValueError(f"Unknown method: {method!r}")
    both = _ph_lib_paired_sum("correlation", x, y)
    each = _ph_lib_paired_sum("correlation", x, x) * _ph_lib_paired_sum("correlation", y, y)
    if not each:
        raise ValueError("at least one of the inputs is constant")
    return both / _ph_math.sqrt(each)


def _ph_statistics_linear_regression(x: Any, y: Any, *, proportional: bool = False) -> Any:
    both, own = _ph_lib_paired_sum("linear regression", x, y), _ph_lib_paired_sum("linear regression", x, x)
    if proportional:
        both, own = _ph_math.fsum([a * b for a, b in zip(x, y)]), _ph_math.fsum([a * a for a in x])
    if not own:
        raise ValueError("x is constant")
    intercept = 0.0 if proportional else _ph_statistics_fmean(y) - both / own * _ph_statistics_fmean(x)
    return _ph_lib_LinearRegression(both / own, intercept)
