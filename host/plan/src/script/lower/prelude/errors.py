"""Exceptions.

Monty's exceptions hold one string, cannot be subclassed, and lose their line when caught. So a script
only ever sees instances of prelude classes. One that is being raised waits in `_ph_raising`, and Monty
raises its carrier: the native exception that it was made from, or else a `KeyboardInterrupt`.
"""

from typing import Any, NoReturn

from ...library.python.errors import _ph_lib_reword
from .classes import _ph_builtins_isinstance, _ph_class
from .guest import _ph_fail, _ph_raised

_ph_raising: list[Any] = [None]

_ph_error_classes: dict[str, Any] = {}

# Each class with those that derive from it. Any other derives from `Exception`.
_ph_error_families = {
    "BaseException": " Exception SystemExit KeyboardInterrupt CancelledError ",
    "ArithmeticError": " OverflowError DecimalException ZeroDivisionError ",
    "ZeroDivisionError": " DivisionByZero ",
    "DecimalException": " InvalidOperation DivisionByZero Inexact Overflow Rounded ",
    "LookupError": " IndexError KeyError ",
    "RuntimeError": " NotImplementedError RecursionError ",
    "AttributeError": " FrozenInstanceError ",
    "NameError": " UnboundLocalError ",
    "ImportError": " ModuleNotFoundError ",
    "ValueError": " UnicodeError JSONDecodeError TOMLDecodeError binascii.Error ",
    "UnicodeError": " UnicodeDecodeError UnicodeEncodeError ",
    "OSError": " ConnectionError FileExistsError FileNotFoundError IsADirectoryError NotADirectoryError"
    " PermissionError TimeoutError ",
    "ConnectionError": " BrokenPipeError ConnectionAbortedError ConnectionRefusedError ConnectionResetError ",
    "Warning": " DeprecationWarning RuntimeWarning UserWarning ",
}


def _ph_error_init(self: Any, *args: Any) -> None:
    self.args = args


def _ph_error_text(self: Any) -> str:
    if len(self.args) != 1:
        return str(self.args) if self.args else ""
    return repr(self.args[0]) if self._ph_quoted else str(self.args[0])


def _ph_error_subclassed(cls: Any) -> None:
    """Sets `args` even where a class's `__init__` does not pass them on."""
    init = cls.__init__

    def start(self: Any, *args: Any, **keywords: Any) -> None:
        self.args = args
        init(self, *args, **keywords)

    cls.__init__ = start


def _ph_exit_init(self: Any, *args: Any) -> None:
    self.args, self.code = args, args[0] if args else None


def _ph_os_error_init(self: Any, *args: Any) -> None:
    self.args = args
    self.errno, self.strerror = args if len(args) == 2 else (None, None)


def _ph_os_error_text(self: Any) -> str:
    return f"[Errno {self.args[0]}] {self.args[1]}" if len(self.args) == 2 else _ph_error_text(self)


_ph_error_extras: dict[str, dict[str, Any]] = {
    "KeyError": {"_ph_quoted": True},
    "OSError": {"__init__": _ph_os_error_init, "__str__": _ph_os_error_text},
    "SystemExit": {"__init__": _ph_exit_init},
}


def _ph_error(name: str) -> Any:
    """The builtin exception class of this name."""
    if name not in _ph_error_classes:
        members: dict[str, Any] = _ph_error_extras.get(name, {})
        parents = [parent for parent, family in _ph_error_families.items() if f" {name} " in family]
        if name == "BaseException":
            members = {
                "__init__": _ph_error_init,
                "__str__": _ph_error_text,
                "__repr__": lambda self: f"{type(self).__name__}({repr(list(self.args))[1:-1]})",
                "__cause__": None,
                "__context__": None,
                "__traceback__": None,
                "with_traceback": lambda self, _: self,
                "args": (),
                "_ph_json": _ph_error_text,
                "_ph_subclassed": _ph_error_subclassed,
                "_ph_quoted": False,
                "_ph_carrier": None,
                "_ph_number": None,
                "_ph_line": 0,
            }
        elif not parents:
            parents = ["Exception"]
        _ph_error_classes[name] = _ph_class(name.split(".")[-1], [_ph_error(it) for it in parents], members)
    return _ph_error_classes[name]


def _ph_error_like(native: Any) -> Any:
    """The class that stands for one of Monty's."""
    path = repr(native).split("'")[1]
    return _ph_error(path if path.endswith(".Error") else path.split(".")[-1])


_ph_builtins_ActionError = _ph_class(
    "ActionError", [_ph_error("Exception")], {"code": None, "message": "", "details": None, "retryable": False}
)


def _ph_action_error(failure: Any) -> Any:
    error = _ph_builtins_ActionError(f"{failure[1]}: {failure[2]}")
    error._ph_number, error.code, error.message, error.details, error.retryable = failure
    return error


def _ph_throw(error: Any) -> NoReturn:
    _ph_raising[0] = error
    if error._ph_carrier is None:
        # Monty itself must recognise the end of an iterator.
        error._ph_carrier = StopIteration() if type(error).__name__ == "StopIteration" else KeyboardInterrupt()
    raise error._ph_carrier


def _ph_throw_from_generator(error: Any) -> NoReturn:
    if type(error).__name__ == "StopIteration":
        error = _ph_error("RuntimeError")("generator raised StopIteration")
    _ph_throw(error)


def _ph_raise(error: Any, context: Any = None, cause: Any = None) -> NoReturn:
    if not hasattr(error, "_ph_line"):
        raise TypeError("exceptions must derive from BaseException")
    if type(error) is type(int):
        error = error()
    if context is not None and context is not error:
        error.__context__ = context
    if cause is not None:
        error.__cause__ = cause
    _ph_throw(error)


def _ph_caught(carrier: BaseException, line: int, key: Any = "") -> Any:
    """What a handler sees. The first to catch an exception notes its line, and the last key looked up."""
    if isinstance(carrier, SystemExit):
        # An overlap is leaving an element until its call has been made.
        raise carrier
    error = _ph_raising[0]
    if error is None or not (carrier is error._ph_carrier or isinstance(carrier, KeyboardInterrupt)):
        error = _ph_error_like(type(carrier))(*_ph_lib_reword(carrier).args)
        error._ph_carrier = carrier
        if error._ph_quoted and error.args == (str(key),):
            error.args = (key,)
    error._ph_line = error._ph_line or line
    return error


def _ph_handles(error: Any, kinds: Any) -> bool:
    return _ph_builtins_isinstance(error, kinds)


def _ph_sys_exit(code: Any = None) -> NoReturn:
    _ph_throw(_ph_error("SystemExit")(*([] if code is None else [code])))


def _ph_report(error: Any) -> None:
    """Ends the run with an uncaught exception. Returns only for an exit that means success."""
    if error._ph_number is not None:
        _ph_fail(error._ph_number)
    if type(error).__name__ != "SystemExit" or error.args not in [(), (None,), (0,)]:
        _ph_raised(type(error).__name__, str(error), error._ph_line)


def _ph_uncaught(error: Any) -> None:
    _ph_report(error)
