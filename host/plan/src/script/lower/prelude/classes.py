"""Inheritance, properties, and static and class methods.

Monty's classes have no bases, so each gets a copy of what it inherits. `_ph_members` holds its own.
"""

from collections.abc import Callable
from typing import Any

from .functions import _ph_builtins_callable


def _ph_class(name: str, bases: list[Any], members: dict[str, Any]) -> Any:
    parents = _ph_linearize(bases)
    if "__eq__" in members:
        members.setdefault("__hash__", None)
    merged = {}
    for parent in reversed(parents):
        merged.update(parent._ph_members)
    merged.update(members)
    cls: Any = type(name, (), merged)
    cls._ph_members, cls._ph_order, cls._ph_heirs = members, [cls, *parents], []
    for parent in parents:
        parent._ph_heirs.append(cls)
    for key, member in merged.items():
        if hasattr(member, "_ph_for_class"):
            setattr(cls, key, member._ph_for_class(cls))
    if "_ph_subclassed" in merged:
        cls._ph_subclassed(cls)
    return cls


def _ph_linearize(bases: list[Any]) -> list[Any]:
    """The ancestors of a class, in Python's method resolution order."""
    chains = [base._ph_order for base in bases] + [bases]
    order = []
    while any(chains):
        heads = [it[0] for it in chains if it and not any([it[0] in other[1:] for other in chains])]
        if not heads:
            raise TypeError("Cannot create a consistent method resolution order (MRO)")
        order.append(heads[0])
        chains = [it[1:] if it[:1] == heads[:1] else it for it in chains]
    return order


def _ph_define(cls: Any, name: str, value: Any) -> None:
    """Sets a member of a class, and of each class that inherits it."""
    cls._ph_members[name] = value
    for heir in [cls, *cls._ph_heirs]:
        setattr(heir, name, [it._ph_members[name] for it in heir._ph_order if name in it._ph_members][0])


def _ph_super(cls: Any, receiver: Any, name: str) -> Any:
    owner: Any = receiver if type(receiver) is type(int) else type(receiver)
    for parent in owner._ph_order[owner._ph_order.index(cls) + 1 :]:
        if name in parent._ph_members:
            member = parent._ph_members[name]
            if hasattr(member, "_ph_for_class"):
                return member._ph_for_class(owner)
            if hasattr(member, "_ph_read"):
                return member._ph_read(receiver, name)
            return _PhUnbound(member, receiver) if type(member).__name__ == "function" else member
    if name == "__init__":
        return lambda: None
    raise AttributeError(f"'super' object has no attribute '{name}'")


def _ph_builtins_isinstance(value: Any, kinds: Any) -> bool:
    if type(kinds) is tuple:
        return any([_ph_builtins_isinstance(value, kind) for kind in kinds])
    if hasattr(kinds, "_ph_includes"):
        return bool(kinds._ph_includes(value))
    return isinstance(value, kinds) or kinds in getattr(type(value), "_ph_order", ())


def _ph_builtins_issubclass(cls: Any, kinds: Any) -> bool:
    if type(kinds) is tuple:
        return any([_ph_builtins_issubclass(cls, kind) for kind in kinds])
    return kinds in getattr(cls, "_ph_order", [cls]) or kinds is object or (cls is bool and kinds is int)


class _PhUnbound:
    """A function with its first arguments. Unlike a `partial`, it is not given the instance too."""

    def __init__(self, function: Callable[..., Any], *first: Any) -> None:
        self.function = function
        self.first = first

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        return self.function(*self.first, *args, **keywords)


class _ph_builtins_classmethod:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def _ph_for_class(self, cls: Any) -> Any:
        return _PhUnbound(self.function, cls)


def _ph_builtins_staticmethod(function: Callable[..., Any]) -> Any:
    return _PhUnbound(function)


class _ph_builtins_property:
    def __init__(self, fget: Any, fset: Any = None) -> None:
        self.fget = fget
        self.fset = fset

    def setter(self, fset: Any) -> Any:
        return _ph_builtins_property(self.fget, fset)

    def _ph_read(self, owner: Any, name: str) -> Any:
        return self.fget(owner)


class _ph_functools_cached_property:
    def __init__(self, function: Any) -> None:
        self.function = function

    def _ph_read(self, owner: Any, name: str) -> Any:
        setattr(owner, name, self.function(owner))
        return getattr(owner, name)


def _ph_resolve(owner: Any, name: str, value: Any) -> Any:
    """`value` is `owner.name` as Monty reads it, which may be a property."""
    if hasattr(value, "_ph_read") and type(owner) is not type(int):
        return value._ph_read(owner, name)
    return value


def _ph_builtins_hasattr(owner: Any, name: str) -> bool:
    return (type(owner) is dict and name in owner) or hasattr(owner, name)


def _ph_builtins_getattr(owner: Any, name: str, *default: Any) -> Any:
    if type(owner) is dict and name in owner:
        return owner[name]
    return _ph_resolve(owner, name, getattr(owner, name, *default))


def _ph_builtins_setattr__guarded(owner: Any, name: str, value: Any) -> None:
    if type(owner) is type(int) and hasattr(owner, "_ph_members"):
        return _ph_define(owner, name, value)
    member: Any = getattr(type(owner), name, None)
    if hasattr(owner, "_ph_refuse_change"):
        owner._ph_refuse_change(name)
    if not hasattr(member, "fset"):
        return setattr(owner, name, value)
    if member.fset is None:
        raise AttributeError(f"property '{name}' of '{type(owner).__name__}' object has no setter")
    member.fset(owner, value)


class _PhAttributes:
    """`_PhAttributes(x)["name"]` is `x.name` as the target of an assignment."""

    def __init__(self, owner: Any) -> None:
        self.owner = owner

    def __setitem__(self, name: str, value: Any) -> None:
        _ph_builtins_setattr__guarded(self.owner, name, value)


class _PhKind:
    """An abstract class of `collections.abc`."""

    def __init__(self, includes: Callable[[Any], bool]) -> None:
        self._ph_includes = includes

    def __getitem__(self, parameters: Any) -> Any:
        return self

    # A type alias is never looked at.
    __or__ = __getitem__
    __ror__ = __getitem__


def _ph_is_iterable(value: Any) -> bool:
    if hasattr(value, "_ph_order"):
        return hasattr(value, "__iter__")
    try:
        iter(value)
    except TypeError:
        return False
    return True


def _ph_is_hashable(value: Any) -> bool:
    return not isinstance(value, (list, dict, set)) and getattr(value, "__hash__", True) is not None


_ph_collections_abc_Callable = _PhKind(_ph_builtins_callable)
_ph_collections_abc_Collection = _PhKind(lambda it: _ph_is_iterable(it) and iter(it) is not it)
_ph_collections_abc_Generator = _PhKind(lambda it: type(it).__name__ == "generator")
_ph_collections_abc_Hashable = _PhKind(_ph_is_hashable)
_ph_collections_abc_Iterable = _PhKind(_ph_is_iterable)
_ph_collections_abc_Iterator = _PhKind(lambda it: _ph_is_iterable(it) and iter(it) is it)
_ph_collections_abc_Mapping = _PhKind(lambda it: isinstance(it, dict))
_ph_collections_abc_MutableMapping = _ph_collections_abc_Mapping
_ph_collections_abc_Sequence = _PhKind(lambda it: isinstance(it, (list, tuple, str, bytes, range)))
_ph_collections_abc_Set = _PhKind(lambda it: isinstance(it, (set, frozenset)))


class _ph_abc_abstractmethod:
    def __init__(self, function: Any) -> None:
        self.function = function

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return self.function(*args, **keywords)

    def _ph_for_class(self, cls: Any) -> Any:
        cls._ph_abstract = True
        return self.function


def _ph_abc_subclassed(cls: Any) -> None:
    def refuse(*args: Any, **keywords: Any) -> None:
        raise TypeError(f"Can't instantiate abstract class {cls.__name__}")

    if hasattr(cls, "_ph_abstract"):
        cls.__init__ = refuse


_ph_abc_ABC = _ph_class("ABC", [], {"_ph_subclassed": _ph_abc_subclassed})
