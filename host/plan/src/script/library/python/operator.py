"""The `operator` module."""

from typing import Any

from ...lower.prelude.classes import _ph_builtins_getattr
from ...lower.prelude.operators import _ph_compare


def _ph_operator_add(a: Any, b: Any) -> Any:
    return a + b


def _ph_operator_sub(a: Any, b: Any) -> Any:
    return a - b


def _ph_operator_mul(a: Any, b: Any) -> Any:
    return a * b


def _ph_operator_truediv(a: Any, b: Any) -> Any:
    return a / b


def _ph_operator_floordiv(a: Any, b: Any) -> Any:
    return a // b


def _ph_operator_mod(a: Any, b: Any) -> Any:
    return a % b


def _ph_operator_pow(a: Any, b: Any) -> Any:
    return a**b


def _ph_operator_and_(a: Any, b: Any) -> Any:
    return a & b


def _ph_operator_or_(a: Any, b: Any) -> Any:
    return a | b


def _ph_operator_xor(a: Any, b: Any) -> Any:
    return a ^ b


def _ph_operator_concat(a: Any, b: Any) -> Any:
    return a + b


def _ph_operator_eq(a: Any, b: Any) -> Any:
    return a == b


def _ph_operator_ne(a: Any, b: Any) -> Any:
    return a != b


def _ph_operator_lt(a: Any, b: Any) -> Any:
    return _ph_compare("__lt__", a, b)


def _ph_operator_le(a: Any, b: Any) -> Any:
    return _ph_compare("__le__", a, b)


def _ph_operator_gt(a: Any, b: Any) -> Any:
    return _ph_compare("__gt__", a, b)


def _ph_operator_ge(a: Any, b: Any) -> Any:
    return _ph_compare("__ge__", a, b)


def _ph_operator_is_(a: Any, b: Any) -> Any:
    return a is b


def _ph_operator_is_not(a: Any, b: Any) -> Any:
    return a is not b


def _ph_operator_contains(a: Any, b: Any) -> Any:
    return b in a


def _ph_operator_getitem(a: Any, b: Any) -> Any:
    return a[b]


def _ph_operator_neg(a: Any) -> Any:
    return -a


def _ph_operator_pos(a: Any) -> Any:
    return +a


def _ph_operator_abs(a: Any) -> Any:
    return abs(a)


def _ph_operator_not_(a: Any) -> Any:
    return not a


def _ph_operator_truth(a: Any) -> Any:
    return bool(a)


def _ph_operator_itemgetter(key: Any, *more: Any) -> Any:
    if more:
        return lambda value: tuple([value[it] for it in (key, *more)])
    return lambda value: value[key]


def _ph_lib_follow(value: Any, path: str) -> Any:
    for name in path.split("."):
        value = _ph_builtins_getattr(value, name)
    return value


def _ph_operator_attrgetter(path: str, *more: str) -> Any:
    if more:
        return lambda value: tuple([_ph_lib_follow(value, it) for it in (path, *more)])
    return lambda value: _ph_lib_follow(value, path)
