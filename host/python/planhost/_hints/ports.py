"""A function's parameters and result, as a tool's inputs and outputs."""

import functools
import inspect
import typing
from collections.abc import Callable, Mapping
from typing import Annotated, Any, get_args

from .._kit._codec import Codec, Field, same
from .._kit._docstring import Docstring
from .._kit._failure import Failure
from .._kit._json import wire_name
from .._kit._types import NO_DEFAULT, Member, is_named_tuple, is_record, members, port
from .._runtime.context import Context
from .schemas import Json, object_of

SOLE_OUTPUT = "result"


def unwrapped(function: Callable[..., object]) -> Any:
    """What has the name, the docstring and the hints."""
    while isinstance(function, functools.partial):
        function = function.func
    return function if inspect.isroutine(function) else inspect.unwrap(function)


def hints_of(function: Callable[..., object]) -> dict[str, Any]:
    function = unwrapped(function)
    try:
        return typing.get_type_hints(
            function if inspect.isroutine(function) else function.__call__, include_extras=True
        )
    except NameError as error:
        raise TypeError(f"a type hint cannot be resolved: {error}") from None


class Inputs:
    """With a `schema`, the function gets its inputs as they are. Otherwise its hints describe and convert them."""

    def __init__(self, function: Callable[..., object], schema: Json | None) -> None:
        hints, described = hints_of(function), Docstring.of(unwrapped(function)).members
        self._contexts = [name for name, hint in hints.items() if hint in (Context, Context | None)]
        self._fields: list[Field] | None = None
        if schema is None:
            bound = function.keywords if isinstance(function, functools.partial) else {}
            self._fields = [
                _input(parameter, hints.get(name, Any), described.get(name, ""))
                for name, parameter in inspect.signature(function).parameters.items()
                if name not in self._contexts and name not in bound
            ]
            schema = _object_of(self._fields)
        self.schema = schema

    def arguments(self, inputs: dict[str, Any], context: Context) -> dict[str, Any]:
        arguments = inputs if self._fields is None else {}
        for field in self._fields or ():
            if field.name in inputs:
                try:
                    arguments[field.attribute] = field.codec.decode(inputs[field.name])
                except (ValueError, TypeError, KeyError) as error:
                    raise Failure("invalid-input", f"`{field.name}`: {error}") from error
        for name in self._contexts:
            arguments[name] = context
        return arguments


def _input(parameter: inspect.Parameter, hint: Any, description: str) -> Field:
    name, default = parameter.name, parameter.default
    if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
        raise TypeError(f"`{name}` must be a parameter that can be passed by name; or give `input_schema`")
    if name == "self" and hint is Any:
        raise TypeError("a method needs its object: write `tool(thing.method)`")
    if _is_pydantic(type(default)) and hasattr(default, "is_required"):
        raise TypeError(f"write `{name}: Annotated[..., Field(...)]`, with a plain default if it has one")
    member = Member(name, hint, description, default is NO_DEFAULT, default)
    if field := _builtin_port(member):
        return field
    from . import pydantic

    codec = Codec(pydantic.schema(hint, "validation"), bool, pydantic.decoder(hint))
    return Field(wire_name(name), name, description, codec, member.required)


class Outputs:
    """The named values in what a function returns: a record's members, or else the whole of it as `result`."""

    def __init__(self, hint: Any, description: str = "", schema: Json | None = None) -> None:
        self._encode: Callable[[Any], Any] = same
        # Each output's name in plans and in Python. `None` stands for the sole output.
        self._names: dict[str, str] | None = None
        if schema is not None:
            self._describe(schema, is_spread="properties" in schema)
        elif hint in (None, type(None)):
            self.schema, self._names = object_of({}, []), {}
        else:
            self._derive(hint, description)

    def _derive(self, hint: Any, description: str) -> None:
        is_spread = is_record(hint) or is_named_tuple(hint)
        whole = _builtin_port(Member(SOLE_OUTPUT, hint, description), is_output=True)
        if whole is None:
            from . import pydantic

            schema, self._encode = pydantic.schema(hint, "serialization"), pydantic.encoder(hint)
            # A model that refers to itself is among its own definitions.
            schema |= schema.get("$defs", {}).get(schema.pop("$ref", "").rpartition("/")[2], {})
            if "properties" in schema and not hasattr(hint, "__required_keys__"):
                schema["required"] = list(schema["properties"])
            self._describe(schema, is_spread="properties" in schema)
        elif is_spread:
            # An attribute's default says nothing to a plan: the value is always there.
            always = not typing.is_typeddict(hint)
            fields = [
                port(one._replace(required=always or one.required, default=NO_DEFAULT), is_output=True)
                for one in members(hint)
            ]
            self.schema, self._names = _object_of(fields), {field.name: field.attribute for field in fields}
        else:
            self.schema = _object_of([whole])

    def _describe(self, schema: Json, *, is_spread: bool) -> None:
        if is_spread:
            self.schema, self._names = schema, {name: name for name in schema["properties"]}
        else:
            self.schema = object_of({SOLE_OUTPUT: schema}, [SOLE_OUTPUT])

    def of(self, result: Any) -> dict[str, object]:
        """The host holds the values to their schemas, and says which are missing."""
        result = self._encode(result)
        if self._names is None:
            return {SOLE_OUTPUT: result}
        if isinstance(result, Mapping):
            return {name: result[key] for name, key in self._names.items() if key in result}
        return {name: getattr(result, key) for name, key in self._names.items() if hasattr(result, key)}


def _object_of(fields: list[Field]) -> Json:
    properties = {
        field.name: field.codec.schema | ({"description": field.description} if field.description else {})
        for field in fields
    }
    return object_of(properties, [field.name for field in fields if field.required])


def _builtin_port(member: Member, *, is_output: bool = False) -> Field | None:
    """`None` for a hint that is left to pydantic."""
    try:
        return None if _mentions_pydantic(member.hint, set()) else port(member, is_output=is_output)
    except NameError as error:
        raise TypeError(f"`{member.name}`: a type hint cannot be resolved: {error}") from None
    except TypeError:
        from importlib.util import find_spec

        if find_spec("pydantic") is None:
            raise
        return None


def _mentions_pydantic(hint: Any, seen: set[type]) -> bool:
    if typing.get_origin(hint) is Annotated and any(_is_pydantic(type(note)) for note in get_args(hint)[1:]):
        return True
    if hasattr(hint, "__pydantic_validator__"):
        return True
    if (is_record(hint) or is_named_tuple(hint)) and hint not in seen:
        seen.add(hint)
        return any(_mentions_pydantic(member.hint, seen) for member in members(hint))
    return any(_mentions_pydantic(argument, seen) for argument in get_args(hint))


def _is_pydantic(kind: type) -> bool:
    return kind.__module__.partition(".")[0] in ("pydantic", "annotated_types")
