"""Methods of sets and dicts, and the gaps in `collections`."""

import collections as _ph_collections
from typing import Any

_ph_lib_named_tuple: Any = _ph_collections.namedtuple
# A dict keeps its order too. The methods that it lacks are below.
_ph_collections_OrderedDict = dict


def _ph_method_move_to_end(value: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not isinstance(value, dict):
        return value.move_to_end(*args, **kwargs)
    key = args[0] if args else kwargs["key"]
    value[key] = value.pop(key)
    if not (args[1] if len(args) > 1 else kwargs.get("last", True)):
        for other in list(value)[:-1]:
            value[other] = value.pop(other)
    return None


def _ph_method_popitem(value: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not isinstance(value, dict):
        return value.popitem(*args, **kwargs)
    if not value or (args[0] if args else kwargs.get("last", True)):
        return value.popitem()
    key = next(iter(value))
    return key, value.pop(key)


def _ph_method_most_common(value: Any, /, *args: Any, **kwargs: Any) -> Any:
    if isinstance(value, _ph_collections.Counter) and "n" in kwargs:
        return value.most_common(kwargs["n"])
    return value.most_common(*args, **kwargs)


def _ph_lib_place_in_table(table: list[Any], number: int) -> None:
    """Puts an integer where CPython's open addressing does: ten slots in a row, then a jump."""
    mask = len(table) - 1
    code = abs(number) % (2**61 - 1) * (1 if number > 0 else -1)
    rest = (-2 if code == -1 else code) % 2**64
    start = rest & mask
    while True:
        for slot in range(start, start + (10 if start + 9 <= mask else 1)):
            if table[slot] is None:
                table[slot] = number
                return
        rest >>= 5
        start = (start * 5 + 1 + rest) & mask


def _ph_lib_set(values: set[Any]) -> set[Any]:
    """A new set, in CPython's order if it holds up to 1,000 integers. Monty's order is that of insertion.

    Python promises no order, but `list(set(ids))` is common and always gives the same there.
    """
    if not 1 < len(values) <= 1000:
        return values
    for value in values:
        if type(value) is not int:
            return values
    table: list[Any] = [None] * 8
    for count, value in enumerate(values, 1):
        _ph_lib_place_in_table(table, value)
        if count * 5 >= (len(table) - 1) * 3:
            old, table = table, [None] * (1 << len(f"{count * 4:b}"))
            for kept in old:
                if kept is not None:
                    _ph_lib_place_in_table(table, kept)
    return {value for value in table if value is not None}


def _ph_call_builtins_set(values: Any = ()) -> set[Any]:
    return set(values) if isinstance(values, set) else _ph_lib_set(set(values))


def _ph_method_union(value: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not isinstance(value, (set, frozenset)):
        return value.union(*args, **kwargs)
    return value.union([item for other in args for item in other])


def _ph_method_difference(value: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not isinstance(value, (set, frozenset)) or len(args) == 1:
        return value.difference(*args, **kwargs)
    return value.difference([item for other in args for item in other])


def _ph_method_intersection(value: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not isinstance(value, (set, frozenset)):
        return value.intersection(*args, **kwargs)
    for other in args or [value]:
        value = value.intersection(other)
    return value


def _ph_method_difference_update(value: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not isinstance(value, set):
        return value.difference_update(*args, **kwargs)
    for item in [item for other in args for item in other]:
        value.discard(item)
    return None


def _ph_method_intersection_update(value: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not isinstance(value, set):
        return value.intersection_update(*args, **kwargs)
    return _ph_method_difference_update(value, value - _ph_method_intersection(value, *args))


def _ph_method_symmetric_difference_update(value: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not isinstance(value, set):
        return value.symmetric_difference_update(*args, **kwargs)
    other: set[Any] = set(*args)
    added = other - value
    _ph_method_difference_update(value, other)
    value.update(added)
    return None
