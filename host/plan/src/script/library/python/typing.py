"""The names of `typing` as values, for aliases such as `Row = Dict[str, Any]`. Annotations are never run."""

import collections as _ph_collections
from typing import Any

from ...lower.prelude.classes import (
    _ph_collections_abc_Callable,
    _ph_collections_abc_Collection,
    _ph_collections_abc_Generator,
    _ph_collections_abc_Hashable,
    _ph_collections_abc_Iterable,
    _ph_collections_abc_Iterator,
    _ph_collections_abc_Mapping,
    _ph_collections_abc_MutableMapping,
    _ph_collections_abc_Sequence,
)


class _ph_lib_Hint:
    def __getitem__(self, other: Any) -> Any:
        return self

    def __or__(self, other: Any) -> Any:
        return self

    def __ror__(self, other: Any) -> Any:
        return self


def _ph_typing_cast(kind: Any, value: Any) -> Any:
    return value


def _ph_typing_TypeVar(name: str, *constraints: Any, **options: Any) -> Any:
    return _ph_lib_Hint()


_ph_typing_Annotated = _ph_lib_Hint()
_ph_typing_Any = _ph_lib_Hint()
_ph_typing_Awaitable = _ph_lib_Hint()
_ph_typing_ClassVar = _ph_lib_Hint()
_ph_typing_Final = _ph_lib_Hint()
_ph_typing_Literal = _ph_lib_Hint()
_ph_typing_NotRequired = _ph_lib_Hint()
_ph_typing_Optional = _ph_lib_Hint()
_ph_typing_Required = _ph_lib_Hint()
_ph_typing_Type = _ph_lib_Hint()
_ph_typing_TypeAlias = _ph_lib_Hint()
_ph_typing_Union = _ph_lib_Hint()

_ph_typing_Counter = _ph_collections.Counter
_ph_typing_DefaultDict = _ph_collections.defaultdict
_ph_typing_Deque = _ph_collections.deque
_ph_typing_Dict = dict
_ph_typing_FrozenSet = frozenset
_ph_typing_List = list
_ph_typing_Set = set
_ph_typing_Tuple: Any = tuple

_ph_typing_Callable = _ph_collections_abc_Callable
_ph_typing_Collection = _ph_collections_abc_Collection
_ph_typing_Generator = _ph_collections_abc_Generator
_ph_typing_Hashable = _ph_collections_abc_Hashable
_ph_typing_Iterable = _ph_collections_abc_Iterable
_ph_typing_Iterator = _ph_collections_abc_Iterator
_ph_typing_Mapping = _ph_collections_abc_Mapping
_ph_typing_MutableMapping = _ph_collections_abc_MutableMapping
_ph_typing_Sequence = _ph_collections_abc_Sequence
