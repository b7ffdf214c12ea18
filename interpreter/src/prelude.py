# What every script begins with. Each `_ph_host_` function gives NotImplemented for a value that holds
# something that only Python code can unpack, such as a range. The rare second try unpacks it,
# and says so in its first argument.
from typing import Any

_ph_host_call: Any = ...
_ph_host_calls: Any = ...
_ph_host_return: Any = ...
# The interpreter is given what follows this line.


def _ph_call(site: int, inputs: object, cleanup: bool) -> object:
    result = _ph_host_call(False, site, inputs, cleanup)
    if result is NotImplemented:
        return _ph_host_call(True, site, _ph_host_unpack(inputs, 0), cleanup)
    return result


def _ph_calls(calls: object, keep_going: bool, cleanup: bool) -> object:
    results = _ph_host_calls(False, calls, keep_going, cleanup)
    if results is NotImplemented:
        return _ph_host_calls(True, _ph_host_unpack(calls, -2), keep_going, cleanup)
    return results


def _ph_return(value: object) -> None:
    _ph_host_return(False, value)
    _ph_host_return(True, _ph_host_unpack(value, 0))


def _ph_host_unpack(value: Any, depth: int) -> object:
    if depth > 128:
        raise ValueError("the value nests too deeply, or contains itself, and so has no JSON form")
    if value is None or isinstance(value, (str, int, float, bytes)):
        return value
    if isinstance(value, dict):
        fields = {}
        for key, item in value.items():
            name = key._ph_json() if hasattr(type(key), "_ph_json") else key
            if name in fields:
                raise ValueError(f"a dict with two keys that become {name!r} has no JSON form")
            fields[name] = _ph_host_unpack(item, depth + 1)
        return fields
    if hasattr(type(value), "_ph_json"):
        return _ph_host_unpack(value._ph_json(), depth + 1)
    if hasattr(type(value), "__dataclass_fields__"):
        return {name: _ph_host_unpack(getattr(value, name), depth + 1) for name in value.__dataclass_fields__}
    try:
        items = iter(value)
    except TypeError:
        return value
    return [_ph_host_unpack(item, depth + 1) for item in items]
