"""Lazy iterators. Monty makes lists of generator expressions, `map`, `filter`, `zip` and `enumerate`.

Monty can pause for a call inside `next(iterator)`, and cannot while `for` or a builtin iterates.
"""

import itertools as _ph_itertools
from collections.abc import Callable
from typing import Any

from .operators import _ph_truth

# Stands for no value: the end of an iterator, or an argument that was not given.
_ph_end: Any = type("MISSING", (), {})()


def _ph_iterator_init(self: Any, step: Callable[[], Any]) -> None:
    self.step = step


def _ph_iterator_next(self: Any) -> Any:
    # An exception in the step leaves the iterator finished.
    step, self.step = self.step, None
    if step is None or (value := step()) is _ph_end:
        raise StopIteration
    self.step = step
    return value


# Made from a function that gives the next value, or `_ph_end`.
_PhIterator: Any = type(
    "generator",
    (),
    {
        "__init__": _ph_iterator_init,
        "__iter__": lambda self: self,
        "__next__": _ph_iterator_next,
        "close": lambda self: setattr(self, "step", None),
        "_ph_order": (),
        "_ph_json": lambda self: _ph_drain(self),
    },
)


def _ph_runs_code(items: Any) -> bool:
    """Whether iterating over this may run the script's own code."""
    return hasattr(items, "_ph_order") and hasattr(items, "__iter__")


def _ph_drain(items: Any) -> Any:
    if not _ph_runs_code(items):
        return items
    items, drained = iter(items), []
    while (item := next(items, _ph_end)) is not _ph_end:
        drained.append(item)
    return drained


class _PhCursor:
    """Lets a comprehension pause: `for cursor in _PhCursor(items) for item in cursor.take()`."""

    def __init__(self, items: Any) -> None:
        self.is_lazy = _ph_runs_code(items)
        self.items = iter(items)

    def __iter__(self) -> Any:
        return self

    def __next__(self) -> Any:
        if self.items is None:
            raise StopIteration
        return self

    def take(self) -> Any:
        items: Any = self.items
        if self.is_lazy and (item := next(items, _ph_end)) is not _ph_end:
            return (item,)
        self.items = None
        return () if self.is_lazy else items


def _ph_generate(items: Any, element: Callable[[Any], Any]) -> Any:
    """A generator expression. `element` gives `_ph_end` for an item that is left out."""
    items = iter(items)

    def step() -> Any:
        while (item := next(items, _ph_end)) is not _ph_end:
            if (value := element(item)) is not _ph_end:
                return value
        return _ph_end

    return _PhIterator(step)


def _ph_first(items: Any, element: Callable[[Any], Any], default: Any = _ph_end) -> Any:
    """`next` of a generator expression, without making it."""
    for item in items:
        if (value := element(item)) is not _ph_end:
            return value
    if default is _ph_end:
        raise StopIteration
    return default


def _ph_flatten(parts: Any) -> Any:
    parts, items = iter(parts), iter(())

    def step() -> Any:
        nonlocal items
        while (item := next(items, _ph_end)) is _ph_end:
            if (part := next(parts, _ph_end)) is _ph_end:
                break
            items = iter(part)
        return item

    return _PhIterator(step)


def _ph_builtins_any(items: Any) -> bool:
    if type(items) is list:
        return any([_ph_truth(item) for item in items])
    return bool(next(_ph_generate(items, lambda item: True if _ph_truth(item) else _ph_end), False))


def _ph_builtins_all(items: Any) -> bool:
    if type(items) is list:
        return all([_ph_truth(item) for item in items])
    return bool(next(_ph_generate(items, lambda item: _ph_end if _ph_truth(item) else False), True))


def _ph_contains(wanted: Any, items: Any) -> bool:
    if not _ph_runs_code(items) or hasattr(items, "__contains__"):
        return wanted in items
    return _ph_builtins_any(_ph_generate(items, lambda item: item is wanted or item == wanted))


def _ph_builtins_map(function: Callable[..., Any], items: Any, *more: Any) -> Any:
    if more:
        return _ph_generate(_ph_builtins_zip(items, *more), lambda args: function(*args))
    return _ph_generate(items, function)


def _ph_builtins_filter(function: Any, items: Any) -> Any:
    return _ph_generate(items, lambda item: item if _ph_truth(function(item) if function else item) else _ph_end)


_ph_sized_types = ("list", "tuple", "str", "range", "dict", "set", "dict_keys", "dict_values", "dict_items")


def _ph_builtins_zip(*parts: Any, strict: bool = False) -> Any:
    lengths = [len(part) for part in parts if type(part).__name__ in _ph_sized_types]
    if len(lengths) == len(parts) and not (strict and len(set(lengths)) > 1):
        return _ph_itertools.islice(_ph_itertools.zip_longest(*parts), min(lengths, default=0))
    iterators = [iter(part) for part in parts]

    def step() -> Any:
        row: list[Any] = []
        for iterator in iterators:
            if (item := next(iterator, _ph_end)) is not _ph_end:
                row.append(item)
                continue
            if strict and row:
                raise ValueError(f"zip() argument {len(row) + 1} is shorter than argument 1")
            for index in range(1, len(iterators) if strict else 0):
                if next(iterators[index], _ph_end) is not _ph_end:
                    raise ValueError(f"zip() argument {index + 1} is longer than argument 1")
            return _ph_end
        return tuple(row)

    return _PhIterator(step)


def _ph_builtins_enumerate(iterable: Any, start: int = 0) -> Any:
    if type(iterable).__name__ in _ph_sized_types:
        return _ph_builtins_zip(range(start, start + len(iterable)), iterable)
    return _ph_builtins_zip(_ph_itertools.count(start), iterable)


def _ph_builtins_reversed(items: Any) -> Any:
    return items.__reversed__() if hasattr(items, "__reversed__") else iter(reversed(items))


def _ph_iterate_until(function: Callable[[], Any], last: Any) -> Any:
    return _PhIterator(lambda: _ph_end if (value := function()) == last else value)


def _ph_itertools_chain_from_iterable__pausing(parts: Any) -> Any:
    return _ph_flatten(parts)


def _ph_itertools_chain__pausing(*parts: Any) -> Any:
    return _ph_flatten(parts)


def _ph_itertools_islice__pausing(items: Any, *bounds: Any) -> Any:
    items = iter(items)
    # Monty's `islice` decides how many items to take, and which of them to give.
    counter = _ph_itertools.count()
    wanted, taken = _ph_itertools.islice(counter, *bounds), 0

    def step() -> Any:
        nonlocal taken
        index = next(wanted, None)
        item = _ph_end
        for _ in range(taken, next(counter) if index is None else index + 1):
            taken += 1
            if (item := next(items, _ph_end)) is _ph_end:
                break
        return _ph_end if index is None else item

    return _PhIterator(step)


def _ph_itertools_takewhile__pausing(test: Callable[[Any], Any], items: Any) -> Any:
    items = iter(items)
    return _PhIterator(lambda: item if (item := next(items, _ph_end)) is _ph_end or test(item) else _ph_end)


def _ph_itertools_dropwhile__pausing(test: Callable[[Any], Any], items: Any) -> Any:
    dropping = True

    def element(item: Any) -> Any:
        nonlocal dropping
        dropping = dropping and test(item)
        return _ph_end if dropping else item

    return _ph_generate(items, element)


def _ph_itertools_batched__pausing(items: Any, size: int) -> Any:
    if size < 1:
        raise ValueError("n must be at least one")
    items = iter(items)
    return _PhIterator(lambda: tuple(_ph_drain(_ph_itertools_islice__pausing(items, size))) or _ph_end)
