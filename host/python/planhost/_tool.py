"""A program's own function as an action."""

import functools
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, Literal, ParamSpec, TypedDict, TypeVar, Unpack, get_args, overload

from ._hints.ports import Inputs, Outputs, hints_of, unwrapped
from ._kit._docstring import Docstring
from ._kit._json import wire_name
from ._options import Effect
from ._runtime.context import Context

P = ParamSpec("P")
R = TypeVar("R")
Touched = Literal["files", "network", "mcp", "model"]
_keys = itertools.count(1)


class ToolOptions(TypedDict, total=False):
    """The options that `tool` describes."""

    name: str
    description: str
    effect: Effect
    touches: Sequence[Touched]
    confirm: bool
    idempotent: bool
    destructive: bool
    timeout_ms: int | None
    annotations: Mapping[str, str]
    input_schema: Mapping[str, Any]
    output_schema: Mapping[str, Any]


class Tool(Generic[P, R]):
    """A function that plans can call, as `tool` makes it. It can still be called as before.

    Attributes:
        input_schema, output_schema: JSON Schemas whose properties are its inputs and outputs.
    """

    def __init__(self, function: Callable[P, R], options: ToolOptions, outputs: Outputs | None = None) -> None:
        if not callable(function):
            raise TypeError(f"a tool is made from a function, not a {type(function).__name__}; give options by name")
        if unknown := options.keys() - ToolOptions.__optional_keys__:
            raise TypeError(f"a tool has no option `{min(unknown)}`")
        described = unwrapped(function)
        functools.update_wrapper(self, described, updated=())
        docstring = Docstring.of(described)
        self.name = options.get("name") or wire_name(getattr(described, "__name__", ""))
        self.description = options.get("description", docstring.summary)
        self.effect = options.get("effect", "write")
        if "name" not in options and not self.name.isidentifier():
            raise TypeError("this tool needs a `name`, as its function has none")
        self._function, self._options, self._key = function, options, next(_keys)
        try:
            if self.effect not in get_args(Effect):
                raise TypeError(f'`effect` is "pure", "read" or "write", not {self.effect!r}')
            if not set(options.get("touches", ())) <= set(get_args(Touched)):
                raise TypeError(f"`touches` is a list of some of {get_args(Touched)}")
            takes, gives = options.get("input_schema"), options.get("output_schema")
            self._takes = Inputs(function, None if takes is None else dict(takes))
            hint = hints_of(function).get("return", Any)
            self._gives = outputs or Outputs(hint, docstring.returns, None if gives is None else dict(gives))
        except TypeError as error:
            raise TypeError(f"tool `{self.name}`: {error}") from None
        self.input_schema, self.output_schema = self._takes.schema, self._gives.schema

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self._function(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<planhost.Tool {self.name} ({self.effect})>"

    def _declaration(self) -> dict[str, Any]:
        options: Mapping[str, Any] = self._options
        hints = {hint: "true" for hint in ("idempotent", "destructive") if options.get(hint)}
        if options.get("touches"):
            hints["touches"] = ",".join(options["touches"])
        return {
            "key": self._key,
            "name": self.name,
            "description": self.description,
            "effect": self.effect,
            "confirm": bool(options.get("confirm")),
            "annotations": {**hints, **options.get("annotations", {})},
            "limits": {"timeout_ms": options.get("timeout_ms")},
            "input_schema": self.input_schema,
            "output_schema": self.output_schema,
        }

    def _call(self, inputs: dict[str, Any], context: Context) -> object:
        function: Callable[..., object] = self._function
        return function(**self._takes.arguments(inputs, context))

    def _outputs(self, result: Any) -> object:
        return self._gives.of(result)


@overload
def tool(function: Callable[P, R], /, **options: Unpack[ToolOptions]) -> Tool[P, R]: ...
@overload
def tool(**options: Unpack[ToolOptions]) -> Callable[[Callable[P, R]], Tool[P, R]]: ...
def tool(function: Callable[..., Any] | None = None, /, **options: Unpack[ToolOptions]) -> Any:
    """Makes a plain or async function a tool. It is not sandboxed, and its effect is taken on trust.

    Its parameters are the inputs, except one that is annotated `Context`. If it returns a dataclass, a `TypedDict`,
    a `NamedTuple` or a pydantic model, the members are the outputs; any other value is the output `result`.

    Args:
        name: What plans call, such as `crm.find`. Default: the function's name.
        description: Default: the docstring, whose `Args:` section describes the inputs.
        effect: `"write"`, the default, keeps its calls in order. Calls that are `"read"` or `"pure"` may overlap.
        touches: What it reaches, for the guard and for flow rules such as `$network`.
        confirm: Has a person approve each call.
        idempotent: Whether a repeated call does no harm.
        destructive: Whether it deletes or overwrites.
        timeout_ms: Replaces the host's limit for one call.
        annotations: Other hints about it.
        input_schema, output_schema: JSON Schemas in place of its type hints.
    """
    return (lambda later: Tool(later, options)) if function is None else Tool(function, options)
