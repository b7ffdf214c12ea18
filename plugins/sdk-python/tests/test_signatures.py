"""From signatures to ports and back, on the machine's own Python: a component for each would take minutes."""

import datetime
import enum
import json
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, NewType, NotRequired, TypedDict
from uuid import UUID

import pytest
from componentize_py_types import Err
from wit_world.imports import environment
from wit_world.imports import planhost_plugin_types as wit

from planhost import Failure, Plugin, Schema, _host, setting
from planhost._exports import Exports


@pytest.fixture(autouse=True)
def at_build_time(monkeypatch):
    monkeypatch.setattr(environment, "initial_cwd", lambda: None)
    monkeypatch.setattr(environment, "get_environment", list)
    monkeypatch.setattr(_host, "running", "build")


def exports(function, **options):
    plugin = Plugin("p", version="1", description="")
    plugin.action("pure", **options)(function)
    return Exports(plugin)


def ports(listed):
    return {port.name: (port.description, json.loads(port.schema), port.required) for port in listed}


def failure_of(function, **inputs):
    with pytest.raises(Err) as raised:
        exports(function).invoke(function.__name__, list(inputs.items()))
    return raised.value.value


class Colour(enum.Enum):
    RED = "red"
    BLUE = "blue"


@dataclass
class Tree:
    from_: int
    children: list["Tree"] = field(default_factory=list)


class Cat(TypedDict):
    kind: Literal["cat"]
    photo: bytes


class Dog(TypedDict):
    kind: Literal["dog"]
    photo: NotRequired[str]


class Point(NamedTuple):
    x: int
    y: float


@pytest.mark.parametrize(
    ("hint", "wire", "value"),
    [
        (int, "18446744073709551615", 2**64 - 1),
        (float | int, "-9223372036854775807", 1 - 2**63),
        (int | bool, "true", True),
        (list[bytes], '["AP8="]', [b"\0\xff"]),
        (set[int], "[2,10]", {10, 2}),
        (tuple[str, Colour], '["a","red"]', ("a", Colour.RED)),
        (tuple[int, ...], "[1,2]", (1, 2)),
        (dict[str, Path], '{"a":"b/c"}', {"a": Path("b/c")}),
        (datetime.date, '"2020-05-01"', datetime.date(2020, 5, 1)),
        (list[Decimal], "[0.1,9007199254740993]", [Decimal("0.1"), Decimal(2**53 + 1)]),
        (UUID, f'"{UUID(int=7)}"', UUID(int=7)),
        (NewType("Id", int), "7", 7),
        (Point, "[1,2.5]", Point(1, 2.5)),
        (Tree, '{"from":1,"children":[{"from":2,"children":[]}]}', Tree(1, [Tree(2)])),
        (Cat | Dog, '{"kind":"dog","photo":"AP8="}', {"kind": "dog", "photo": "AP8="}),
        (Dog | Cat, '{"kind":"cat","photo":"AP8="}', {"kind": "cat", "photo": b"\0\xff"}),
        (Any, "null", None),
    ],
)
def test_a_value_arrives_as_its_type_and_leaves_unchanged(hint, wire, value):
    def same(given: hint) -> hint:
        assert (given, type(given)) == (value, type(value))
        return given

    assert exports(same, output="out").invoke("same", [("given", wit.Value_Json(wire))]) == [
        ("out", wit.Value_Json(wire))
    ]


def test_hints_and_docstrings_make_the_ports():
    @dataclass
    class Found:
        """Attributes:
        first: The first.
        """

        first: str | None
        count: Annotated[int, "How many."] = 0

    def find(text: str, class_: Colour = Colour.RED, *, limit: Annotated[int, Schema(minimum=1)] = 5) -> Found:
        """Finds
        things.

        Args:
            text (str): Where to look.
                Note: any text.
            class_: What to find.
        """

    [action] = exports(find).describe().actions
    assert action.description == "Finds things."
    assert ports(action.inputs) == {
        "text": ("Where to look. Note: any text.", {"type": "string"}, True),
        "class": ("What to find.", {"type": "string", "enum": ["red", "blue"], "default": "red"}, False),
        "limit": ("", {"type": "integer", "minimum": 1, "default": 5}, False),
    }
    assert ports(action.outputs) == {
        "first": ("The first.", {"type": "string"}, False),
        "count": ("How many.", {"type": "integer"}, True),
    }


def test_a_recursive_schema_holds_its_own_definitions():
    def grow(tree: Tree) -> None: ...

    schema = json.loads(exports(grow).describe().actions[0].inputs[0].schema)
    assert schema["properties"]["children"]["items"] == {"$ref": "#/$defs/Tree"}
    assert schema["$defs"]["Tree"]["properties"] == schema["properties"]


def unhinted(x) -> None: ...
def no_result(x: int): ...
def variadic(*x: int) -> None: ...
def opaque(x: list[complex]) -> None: ...
def keyed(x: dict[int, int]) -> None: ...
async def waits() -> None: ...


@pytest.mark.parametrize(
    ("function", "complaint"),
    [
        (unhinted, "`x` needs a type hint"),
        (no_result, "it needs a return type"),
        (variadic, "`x` must be a parameter that can be passed by name"),
        (opaque, "`x`: `complex` has no JSON form"),
        (keyed, "`x`: the keys of a dict must be `str`"),
        (waits, "drop `async`"),
    ],
)
def test_a_signature_without_a_manifest_is_refused_by_name(function, complaint):
    with pytest.raises(TypeError, match=f"action `{function.__name__}`: {complaint}"):
        exports(function)


def test_the_effect_cannot_be_left_out():
    with pytest.raises(TypeError, match="an action has an effect"):
        Plugin("p", version="1", description="").action(opaque)


def test_there_is_no_host_at_build_time():
    with pytest.raises(RuntimeError, match="top level runs at build time"):
        setting("key")


@pytest.mark.parametrize("value", [[2**64], -(2**63) - 1, float("nan"), "\ud800", ["\ud800"], object()])
def test_an_output_that_cannot_cross_intact_fails(value):
    def give() -> Any:
        return value

    assert failure_of(give).code == "invalid-output"


@pytest.mark.parametrize(
    ("error", "code"),
    [
        (SystemExit(1), "exception"),
        (ValueError("\ud800"), "exception"),
        (Failure("odd", "its details are not JSON", details=object()), "exception"),
        (Failure("slow", "", retry_after=float("inf")), "slow"),
    ],
)
def test_no_exception_reaches_the_boundary(error, code):
    def throw() -> None:
        raise error

    failure = failure_of(throw)
    assert failure.code == code
    assert failure.message.isascii()
    assert (failure.retry_after_ms or 0) < 2**32


def test_text_that_is_not_its_format_is_an_invalid_input():
    def plan(day: datetime.date) -> None: ...

    assert failure_of(plan, day=wit.Value_Text("soon")).code == "invalid-input"
