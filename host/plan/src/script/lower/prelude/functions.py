"""Functions and methods as values."""

from collections.abc import Callable
from typing import Any

# The names of wrappers, since Monty's functions have no attributes.
_ph_function_names: dict[Any, str] = {}


def _ph_name_of(value: Any) -> Any:
    if hasattr(value, "__name__"):
        return value.__name__
    if type(value).__name__ == "_PhUnbound":
        return _ph_name_of(value.function)
    text = repr(value)
    if text.startswith("<built-in function "):
        return text[19:-1]
    if not text.startswith(("<function '", "<bound method", "<functools.")):
        return value.__name__
    if value in _ph_function_names:
        return _ph_function_names[value]
    name = text.split("'")[1] if "'" in text else text
    # Methods, and functions that hide a builtin, are renamed to `_ph_NUMBER_name`.
    return name.split("_", 3)[3] if name.startswith("_ph_") else name


def _ph_named_like(original: Any, wrapper: Any) -> Any:
    _ph_function_names[wrapper] = _ph_name_of(original)
    return wrapper


def _ph_functools_wraps(wrapped: Any) -> Callable[[Any], Any]:
    return lambda wrapper: _ph_named_like(wrapped, wrapper)


def _ph_unchanged(value: Any) -> Any:
    return value


def _ph_builtins_callable(value: Any) -> bool:
    kinds = ("function", "builtin_function_or_method", "method", "type", "partial", "_lru_cache_wrapper")
    return type(value).__name__ in kinds or hasattr(value, "__call__")  # noqa: B004


def _ph_bound_method(owner: Any, name: str, dicts_have_it: bool, call: Callable[..., Any]) -> Any:
    """`owner.name`, where some builtin type has such a method, which Monty can only call."""
    if type(owner) is dict and (name in owner or not dicts_have_it):
        return owner[name]
    if owner is None or hasattr(owner, name) or hasattr(owner, "_ph_order"):
        return getattr(owner, name)
    if type(owner) is type(int):
        return call
    return lambda *args, **keywords: call(owner, *args, **keywords)
