"""`dataclasses` and named tuples. Monty's own dataclasses cannot inherit, be ordered or pause."""

import collections as _ph_collections
import copy as _ph_copy
from collections.abc import Callable
from typing import Any

from .classes import _ph_define
from .errors import _ph_error, _ph_throw
from .iterators import _ph_end
from .operators import _ph_compare


class _ph_dataclasses_field:
    def __init__(
        self,
        *,
        default: Any = _ph_end,
        default_factory: Any = _ph_end,
        init: bool = True,
        repr: bool = True,
        hash: Any = None,
        compare: bool = True,
        metadata: Any = None,
        kw_only: bool = False,
    ) -> None:
        self.name = ""
        self.default, self.default_factory = default, default_factory
        self.init, self.repr, self.compare, self.kw_only = init, repr, compare, kw_only
        self.metadata = metadata or {}


def _ph_record_fields(cls: Any, kw_only: bool) -> dict[str, Any]:
    fields = {}
    for parent in reversed(cls._ph_order[1:]):
        fields.update(parent._ph_members.get("_ph_fields", {}))
    for name in cls._ph_members.get("_ph_annotated", ()):
        field: Any = getattr(cls, name, _ph_end)
        if type(field) is not _ph_dataclasses_field:
            field = _ph_dataclasses_field(default=field)
        if isinstance(field.default, (list, dict, set)):
            raise ValueError(f"mutable default {type(field.default)} for field {name} is not allowed")
        if field.default is not _ph_end:
            _ph_define(cls, name, field.default)
        field.name, field.kw_only = name, field.kw_only or kw_only
        fields[name] = field
    return fields


def _ph_record_init(fields: dict[str, Any], positional: list[str]) -> Callable[..., None]:
    def init(self: Any, /, *args: Any, **given: Any) -> None:
        if len(args) > len(positional):
            raise TypeError(f"{type(self).__name__}.__init__() got too many positional arguments")
        for name, value in zip(positional, args):
            if name in given:
                raise TypeError(f"{type(self).__name__}.__init__() got multiple values for argument '{name}'")
            given[name] = value
        for name in given:
            if name not in fields or not fields[name].init:
                raise TypeError(f"{type(self).__name__}.__init__() got an unexpected keyword argument '{name}'")
        for name, field in fields.items():
            if name in given:
                setattr(self, name, given[name])
            elif field.default_factory is not _ph_end:
                setattr(self, name, field.default_factory())
            elif field.default is not _ph_end:
                setattr(self, name, field.default)
            elif field.init:
                raise TypeError(f"{type(self).__name__}.__init__() missing 1 required positional argument: '{name}'")
        if hasattr(self, "__post_init__"):
            self.__post_init__()

    return init


def _ph_record_text(self: Any) -> str:
    shown = [f"{name}={getattr(self, name)!r}" for name, field in self._ph_fields.items() if field.repr]
    return f"{type(self).__name__}({', '.join(shown)})"


def _ph_record_key(self: Any) -> Any:
    return tuple([getattr(self, name) for name, field in self._ph_fields.items() if field.compare])


def _ph_record_comparison(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda self, other: (
        compare(_ph_record_key(self), _ph_record_key(other)) if type(other) is type(self) else NotImplemented
    )


def _ph_record_frozen(self: Any, name: str) -> None:
    _ph_throw(_ph_error("FrozenInstanceError")(f"cannot assign to field '{name}'"))


def _ph_record_order(members: dict[str, Any]) -> None:
    """Does nothing in a script that orders no objects."""


def _ph_record_order__ordered(members: dict[str, Any]) -> None:
    def comparison(name: str) -> Any:
        return _ph_record_comparison(lambda left, right: _ph_compare(name, left, right))

    for name in ("__lt__", "__le__", "__gt__", "__ge__"):
        members[name] = comparison(name)


def _ph_dataclasses_dataclass(cls: Any = None, /, **options: bool) -> Any:
    if cls is None:
        return lambda cls: _ph_dataclasses_dataclass(cls, **options)
    fields = _ph_record_fields(cls, options.get("kw_only", False))
    positional = [name for name, field in fields.items() if field.init and not field.kw_only]
    members: dict[str, Any] = {
        "_ph_fields": fields,
        "_ph_json": lambda self: {name: getattr(self, name) for name in self._ph_fields},
        "__match_args__": tuple(positional),
    }
    if options.get("init", True):
        members["__init__"] = _ph_record_init(fields, positional)
    if options.get("repr", True):
        members["__repr__"] = _ph_record_text
    if options.get("eq", True):
        members["__eq__"] = _ph_record_comparison(lambda left, right: left == right)
        members["__hash__"] = None
        if options.get("frozen") or options.get("unsafe_hash"):
            members["__hash__"] = lambda self: hash(_ph_record_key(self))
    if options.get("frozen"):
        members["_ph_refuse_change"] = _ph_record_frozen
    if options.get("order"):
        _ph_record_order(members)
    for name, member in members.items():
        if cls._ph_members.get(name) is None:
            _ph_define(cls, name, member)
    if hasattr(cls, "_ph_subclassed"):
        cls._ph_subclassed(cls)
    return cls


def _ph_dataclasses_is_dataclass(value: Any) -> bool:
    return hasattr(value, "_ph_fields")


def _ph_dataclasses_fields(value: Any) -> Any:
    if not hasattr(value, "_ph_fields"):
        raise TypeError("must be called with a dataclass type or instance")
    return tuple(value._ph_fields.values())


def _ph_record_copy(value: Any, build: Callable[[Any], Any]) -> Any:
    if hasattr(value, "_ph_fields"):
        return build([(name, _ph_record_copy(getattr(value, name), build)) for name in value._ph_fields])
    if type(value) in (list, tuple):
        return type(value)([_ph_record_copy(it, build) for it in value])
    if type(value) is dict:
        return {key: _ph_record_copy(it, build) for key, it in value.items()}
    return _ph_copy.deepcopy(value)


def _ph_dataclasses_asdict(value: Any, *, dict_factory: Callable[[Any], Any] = dict) -> Any:
    _ph_dataclasses_fields(value)
    return _ph_record_copy(value, dict_factory)


def _ph_dataclasses_astuple(value: Any) -> Any:
    _ph_dataclasses_fields(value)
    return _ph_record_copy(value, lambda pairs: tuple([it for _, it in pairs]))


def _ph_dataclasses_replace(value: Any, /, **changes: Any) -> Any:
    kept = {it.name: getattr(value, it.name) for it in _ph_dataclasses_fields(value) if it.init}
    return type(value)(**{**kept, **changes})


def _ph_named_tuple(name: str, fields: Any, defaults: Any) -> Any:
    make: Any = _ph_collections.namedtuple
    return make(name, fields, defaults=defaults)


def _ph_typing_NamedTuple(name: str, fields: Any) -> Any:
    return _ph_named_tuple(name, [field for field, _ in fields], [])


def _ph_typing_TypedDict(name: str, fields: Any, total: bool = True) -> Any:
    return dict
