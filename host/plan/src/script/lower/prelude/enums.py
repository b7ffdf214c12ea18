"""`enum`. An enumeration is an object, since Monty's classes cannot be iterated or indexed."""

from typing import Any

from .classes import _ph_class, _PhKind
from .functions import _ph_unchanged
from .operators import _ph_compare


class _ph_enum_auto:
    pass


class _PhEnum:
    def __init__(self, name: str, kind: str, namespace: dict[str, Any]) -> None:
        """`kind` is `Enum`, `IntEnum` or `StrEnum`, or `int` or `str` for that type mixed with `Enum`."""
        values = {key: it for key, it in namespace.items() if _ph_is_enum_value(key, it)}
        methods = {key: it for key, it in namespace.items() if key not in values}
        self.__name__ = name
        self.__members__: dict[str, Any] = {}
        self._ph_all: list[Any] = []
        self._ph_cls = _ph_class(name, [], {**_ph_enum_methods(kind), **methods})
        for key, method in methods.items():
            setattr(self, key, method._ph_for_class(self) if hasattr(method, "_ph_for_class") else method)
        last = 0
        for key, value in values.items():
            if type(value) is _ph_enum_auto:
                value = key.lower() if kind == "StrEnum" else last + 1
            last = value if type(value) is int else last
            self._ph_add(key, str(value) if kind == "str" else value, "__init__" in methods)

    def _ph_add(self, name: str, value: Any, has_init: bool) -> None:
        same = [it for it in self._ph_all if it.value == value]
        if not same:
            same = [self._ph_cls(*(() if not has_init else value if type(value) is tuple else [value]))]
            same[0].name, same[0].value = name, value
            self._ph_all.append(same[0])
        self.__members__[name] = same[0]
        setattr(self, name, same[0])
        setattr(self._ph_cls, name, same[0])

    def __call__(self, value: Any) -> Any:
        for member in self._ph_all:
            if member is value or member.value == value:
                return member
        found = self._missing_(value) if hasattr(self, "_missing_") else None
        if found is None:
            raise ValueError(f"{value!r} is not a valid {self.__name__}")
        return found

    def __getitem__(self, name: str) -> Any:
        return self.__members__[name]

    def __iter__(self) -> Any:
        return iter(self._ph_all)

    def __len__(self) -> int:
        return len(self._ph_all)

    def __contains__(self, value: Any) -> bool:
        return any([it is value or it.value == value for it in self._ph_all])

    def __repr__(self) -> str:
        return f"<enum '{self.__name__}'>"

    def _ph_includes(self, value: Any) -> bool:
        return type(value) is self._ph_cls


def _ph_is_enum_value(name: str, value: Any) -> bool:
    is_method = type(value).__name__ in ("function", "_PhUnbound") or hasattr(value, "_ph_for_class")
    return not (is_method or hasattr(value, "_ph_read") or name[0] == name[-1] == "_" or name.startswith("_ph_"))


def _ph_enum_methods(kind: str) -> dict[str, Any]:
    methods: dict[str, Any] = {
        "_ph_is_member": True,
        "__repr__": lambda self: f"<{type(self).__name__}.{self.name}: {self.value!r}>",
        "__str__": lambda self: f"{type(self).__name__}.{self.name}",
        "__deepcopy__": lambda self, _: self,
        "__copy__": lambda self: self,
        "_ph_json": lambda self: self.value,
    }
    if kind in ("IntEnum", "StrEnum"):
        methods["__str__"] = lambda self: str(self.value)
    if kind != "Enum":
        methods.update(_ph_mixed_methods())
    return methods


def _ph_mixed_methods() -> dict[str, Any]:
    """Makes a member act as its value."""

    def comparison(name: str) -> Any:
        return lambda self, other: _ph_compare(name, self.value, _ph_unwrap(other))

    return {
        "_ph_mixed": True,
        "__eq__": lambda self, other: self.value == _ph_unwrap(other),
        "__hash__": lambda self: hash(self.value),
        "__bool__": lambda self: bool(self.value),
        "__int__": lambda self: int(self.value),
        "__float__": lambda self: float(self.value),
        "__index__": lambda self: self.value,
        "__neg__": lambda self: -self.value,
        "__add__": lambda self, other: self.value + other,
        "__radd__": lambda self, other: other + self.value,
        "__sub__": lambda self, other: self.value - other,
        "__rsub__": lambda self, other: other - self.value,
        "__mul__": lambda self, other: self.value * other,
        "__rmul__": lambda self, other: other * self.value,
        "__truediv__": lambda self, other: self.value / other,
        "__rtruediv__": lambda self, other: other / self.value,
        "__len__": lambda self: len(self.value),
        "__getitem__": lambda self, index: self.value[index],
        "__contains__": lambda self, part: _ph_unwrap(part) in self.value,
        **{name: comparison(name) for name in ("__lt__", "__le__", "__gt__", "__ge__")},
    }


def _ph_unwrap(value: Any) -> Any:
    return value.value if hasattr(value, "_ph_mixed") else value


def _ph_plain(value: Any) -> Any:
    """Replaces each member that is also a `str` or an `int` with its value."""
    if hasattr(value, "_ph_mixed"):
        return value.value
    if type(value) in (list, tuple):
        return type(value)([_ph_plain(it) for it in value])
    if isinstance(value, dict):
        return {_ph_plain(key): _ph_plain(it) for key, it in value.items()}
    return value


def _ph_formatted(value: Any) -> Any:
    """What a format specification applies to."""
    return value.value if hasattr(value, "_ph_mixed") and str(value) == str(value.value) else value


_ph_enum_Enum = _PhKind(lambda it: hasattr(it, "_ph_is_member"))
_ph_enum_unique = _ph_unchanged
