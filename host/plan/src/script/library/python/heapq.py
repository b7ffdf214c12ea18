"""The `heapq` module."""

from typing import Any

from ...lower.prelude.operators import _ph_less, _ph_sorted


def _ph_lib_rise(heap: list[Any], item: Any, place: int, top: int) -> None:
    """Puts `item` at `place`, or at the ancestor up to `top` where it belongs."""
    while place > top and _ph_less(item, heap[(place - 1) // 2]):
        heap[place] = heap[(place - 1) // 2]
        place = (place - 1) // 2
    heap[place] = item


def _ph_lib_sink(heap: list[Any], item: Any, top: int) -> None:
    """Replaces the item at `top`. Going down to a leaf and back up lays equal items out as CPython does."""
    place = top
    while (child := 2 * place + 1) < len(heap):
        if child + 1 < len(heap) and not _ph_less(heap[child], heap[child + 1]):
            child += 1
        heap[place] = heap[child]
        place = child
    _ph_lib_rise(heap, item, place, top)


def _ph_heapq_heappush(heap: list[Any], item: Any) -> None:
    heap.append(item)
    _ph_lib_rise(heap, item, len(heap) - 1, 0)


def _ph_heapq_heapreplace(heap: list[Any], item: Any) -> Any:
    if not heap:
        raise IndexError("index out of range")
    least = heap[0]
    _ph_lib_sink(heap, item, 0)
    return least


def _ph_heapq_heappop(heap: list[Any]) -> Any:
    if not heap:
        raise IndexError("index out of range")
    last = heap.pop()
    return _ph_heapq_heapreplace(heap, last) if heap else last


def _ph_heapq_heappushpop(heap: list[Any], item: Any) -> Any:
    return _ph_heapq_heapreplace(heap, item) if heap and _ph_less(heap[0], item) else item


def _ph_heapq_heapify(heap: list[Any]) -> None:
    for place in range(len(heap) // 2 - 1, -1, -1):
        _ph_lib_sink(heap, heap[place], place)


def _ph_heapq_nsmallest(n: int, iterable: Any, key: Any = None) -> list[Any]:
    return _ph_sorted(iterable, key=key)[:n] if n > 0 else []


def _ph_heapq_nlargest(n: int, iterable: Any, key: Any = None) -> list[Any]:
    return _ph_sorted(iterable, key=key, reverse=True)[:n] if n > 0 else []


class _ph_heapq_merge:
    def __init__(self, *iterables: Any, key: Any = None, reverse: bool = False) -> None:
        self._key, self._reverse = key, reverse
        # Those whose next item is still to be read, and (key, order, item, source) for the others.
        self._unread = [(-order if reverse else order, iter(it)) for order, it in enumerate(iterables)]
        self._heads: list[Any] = []

    def __iter__(self) -> Any:
        return self

    def __next__(self) -> Any:
        for order, source in self._unread:
            item = next(source, self)
            if item is not self:
                self._heads.append((item if self._key is None else self._key(item), order, item, source))
        self._unread = []
        if not self._heads:
            raise StopIteration
        self._heads = _ph_sorted(self._heads, reverse=not self._reverse)
        _, order, item, source = self._heads.pop()
        self._unread = [(order, source)]
        return item
