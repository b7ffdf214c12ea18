"""What a planhost script can call. No import is needed."""

import builtins
from collections.abc import Callable, Sequence
from typing import Any, Literal, NotRequired, TypedDict, Unpack, overload

class Record(dict[str, Any]):
    """A plain dict, whose keys can also be read as attributes."""

class ActionError(Exception):
    """A call failed."""

    code: str
    message: str
    details: Any
    retryable: bool

class _Step(TypedDict, total=False):
    _retry: int  #: The most attempts, for retryable failures.
    _timeout_ms: int  #: A lower time limit.

class _Module(type):
    """A plugin that shares its name with a module of Python's."""

    def __getattr__(cls, name: str) -> Any: ...

def defer(action: Callable[..., Any] | str, /, *args: Any, **inputs: Any) -> None:
    """Calls the action when the run ends, however it ends."""

def undo(action: Callable[..., Any] | str, /, *args: Any, **inputs: Any) -> None:
    """Calls the action when the run ends, if it did not succeed."""
