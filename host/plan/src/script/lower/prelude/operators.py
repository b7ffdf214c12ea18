"""Operators that Monty lacks, or does not pass to a class's methods, and sorting."""

from collections.abc import Callable
from typing import Any

from .classes import _ph_define
from .iterators import _ph_drain, _ph_end


def _ph_delete(container: Any, key: Any) -> None:
    if hasattr(container, "__delitem__"):
        container.__delitem__(key)
    elif isinstance(container, dict):
        # A `Counter` lets a missing key be deleted.
        if type(container).__name__ != "Counter" or key in container:
            container.pop(key)
    elif type(container) is list and type(key) is slice:
        gone = set(range(len(container))[key])
        container[:] = [item for index, item in enumerate(container) if index not in gone]
    elif type(container) is list:
        container[key] = None
        container.pop(key)
    elif type(container).__name__ == "deque":
        index = range(len(container))[key]
        container.rotate(-index)
        container.popleft()
        container.rotate(index)
    else:
        raise TypeError(f"'{type(container).__name__}' object doesn't support item deletion")


def _ph_extend(target: Any, items: Any) -> Any:
    """`list.extend`, where an iterator may look at what has been added so far."""
    if type(items) is list or type(target) is not list:
        return target.extend(_ph_drain(items))
    items = iter(items)
    while (item := next(items, _ph_end)) is not _ph_end:
        target.append(item)
    return None


def _ph_update(target: Any, items: Any) -> Any:
    """`update`, where an iterator may look at what has been added so far."""
    if not isinstance(target, (dict, set)):
        return target.update(items)
    while (item := next(items, _ph_end)) is not _ph_end:
        target.update([item])
    return None


def _ph_refill(target: set[Any], items: set[Any]) -> None:
    target.clear()
    target.update(items)


def _ph_truth(value: Any) -> Any:
    return value


def _ph_truth__truthful(value: Any) -> bool:
    if type(value) is not type(int):
        if hasattr(value, "__bool__"):
            return bool(value.__bool__())
        if hasattr(value, "__len__"):
            return bool(value.__len__())
    return bool(value)


def _ph_builtins_len__sized(value: Any) -> Any:
    return value.__len__() if hasattr(value, "__len__") else len(value)


_ph_mirrored = {"__lt__": "__gt__", "__le__": "__ge__", "__gt__": "__lt__", "__ge__": "__le__"}


def _ph_compare(name: str, left: Any, right: Any) -> Any:
    for owner, method, other in ((left, name, right), (right, _ph_mirrored[name], left)):
        if hasattr(owner, method) and (result := getattr(owner, method)(other)) is not NotImplemented:
            return result
    if isinstance(left, (tuple, list)) and isinstance(right, tuple if isinstance(left, tuple) else list):
        for first, second in zip(left, right):
            if first != second:
                return _ph_compare(name, first, second)
    if name == "__lt__":
        return left < right
    if name == "__le__":
        return left <= right
    return left > right if name == "__gt__" else left >= right


def _ph_less(left: Any, right: Any) -> Any:
    return left < right


def _ph_less__ordered(left: Any, right: Any) -> Any:
    return _ph_compare("__lt__", left, right)


def _ph_functools_total_ordering(cls: Any) -> Any:
    known = [name for name in _ph_mirrored if hasattr(cls, name)][0]

    def derived(name: str) -> Callable[[Any, Any], Any]:
        def compare(self: Any, other: Any) -> Any:
            result = getattr(self, known)(other)
            if result is NotImplemented:
                return result
            if self == other:
                return name[3] == "e"
            return bool(result) == (name[2] == known[2])

        return compare

    for name in _ph_mirrored:
        if not hasattr(cls, name):
            _ph_define(cls, name, derived(name))
    return cls


class _PhComparedKey:
    def __init__(self, compare: Callable[[Any, Any], Any], value: Any) -> None:
        self.compare = compare
        self.value = value

    def __lt__(self, other: Any) -> Any:
        return self.compare(self.value, other.value) < 0


def _ph_functools_cmp_to_key(compare: Callable[[Any, Any], Any]) -> Callable[[Any], Any]:
    return lambda value: _PhComparedKey(compare, value)


def _ph_ranks(keys: list[Any], reverse: bool) -> list[int]:
    """The indices of `keys`, in sorted order."""
    return sorted(range(len(keys)), key=lambda index: keys[index], reverse=reverse)


def _ph_ranks__ordered(keys: list[Any], reverse: bool) -> list[int]:
    def sort(indices: list[int]) -> list[int]:
        if len(indices) < 2:
            return indices
        left, right = sort(indices[: len(indices) // 2]), sort(indices[len(indices) // 2 :])
        merged, taken = [], 0
        for index in right:
            while taken < len(left) and not _ph_less(keys[index], keys[left[taken]]):
                merged.append(left[taken])
                taken += 1
            merged.append(index)
        return merged + left[taken:]

    indices = list(range(len(keys)))
    return sort(indices[::-1])[::-1] if reverse else sort(indices)


def _ph_sorted(items: Any, /, *, key: Any = None, reverse: bool = False) -> list[Any]:
    items = list(_ph_drain(items))
    keys = items if key is None else [key(item) for item in items]
    return [items[index] for index in _ph_ranks(keys, reverse)]


def _ph_sort(target: Any, /, *args: Any, **options: Any) -> Any:
    if type(target) is not list:
        return target.sort(*args, **options)
    target[:] = _ph_sorted(target, *args, **options)
    return None


def _ph_extreme(name: str, args: Any, key: Any, default: Any) -> Any:
    items = iter(args[0] if len(args) == 1 else args)
    best = best_key = _ph_end
    while (item := next(items, _ph_end)) is not _ph_end:
        item_key = item if key is None else key(item)
        if best is _ph_end or (_ph_less(item_key, best_key) if name == "min" else _ph_less(best_key, item_key)):
            best, best_key = item, item_key
    if best is _ph_end and default is _ph_end:
        raise ValueError(f"{name}() iterable argument is empty")
    return default if best is _ph_end else best


def _ph_min(*args: Any, key: Any = None, default: Any = _ph_end) -> Any:
    return _ph_extreme("min", args, key, default)


def _ph_max(*args: Any, key: Any = None, default: Any = _ph_end) -> Any:
    return _ph_extreme("max", args, key, default)


def _ph_sum(items: Any, /, start: Any = 0) -> Any:
    """Fails at the first item that cannot be added, before the next is made."""
    items, seen, total = iter(items), [], start
    while (item := next(items, _ph_end)) is not _ph_end:
        seen.append(item)
        total = total + item
    # `sum` rounds floats better than `+` does.
    return sum(seen, start) if type(total) is float else total
