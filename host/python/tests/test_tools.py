"""Functions as actions: their ports, their values and their failures."""

import dataclasses
import datetime
import enum
import functools
import uuid
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, TypedDict

import pydantic
import pytest
from support import steps

import planhost
from planhost import Context, Failure, Host, Schema, tool

ODD_BYTES = b"\x00\xff\xfe"


class Size(enum.StrEnum):
    SMALL = "small"


@dataclasses.dataclass
class Node:
    name: str
    children: "list[Node]" = dataclasses.field(default_factory=list)


class Parcel(TypedDict):
    size: Size
    note: NotRequired[str]


class Pair(NamedTuple):
    left: int
    right: int


class Picture(pydantic.BaseModel):
    data: bytes
    taken: datetime.date
    id: uuid.UUID
    stars: Annotated[int, pydantic.Field(le=5, alias="starCount")] = 0


class Folder(pydantic.BaseModel):
    took: datetime.timedelta
    inside: "list[Folder]" = []


def call(function, **inputs):
    with Host([tool(function, name="it")]) as host:
        return host.call("it", inputs)


def test_hints_and_the_docstring_give_the_ports():
    def send(from_: str, count: Annotated[int, Schema(minimum=1)] = 1, *, how: Literal["air", "sea"], context: Context):
        """Sends parcels.

        Args:
            count: How many.
        """

    with Host([tool(send, effect="read", idempotent=True)]) as host:
        (action,) = [action for action in host.actions() if action.name == "send"]
        assert (action.description, action.effect) == ("Sends parcels.", "read")
        assert action.annotations == {"idempotent": "true"}
        assert action.input_schema["required"] == ["from", "how"]
        count = {"type": "integer", "minimum": 1, "default": 1, "description": "How many."}
        assert action.input_schema["properties"]["count"] == count
        assert host.call("send", {"from": "a", "how": "air"}).outputs == {"result": None}
        assert host.call("send", {"from": "a", "how": "air", "count": 0}).error.code == "invalid-input"


def test_records_come_in_as_their_types_and_go_out_as_outputs():
    def grow(tree: Node, other: Node) -> Node:
        return Node(tree.children[0].name, [other])

    def pack(size: Size, day: datetime.date) -> Parcel:
        assert (size, day.year) == (Size.SMALL, 2031)
        return {"size": size}

    def swap(pair: Pair) -> Pair:
        return Pair(pair.right, pair.left)

    grown = call(grow, tree={"name": "a", "children": [{"name": "b"}]}, other=Node("c"))
    assert grown.outputs == {"name": "b", "children": [{"name": "c", "children": []}]}
    assert call(grow, tree={"name": "a", "children": [{"name": 1}]}, other=Node("c")).error.code == "invalid-input"
    assert call(pack, size="small", day="2031-02-03").outputs == {"size": "small"}
    assert call(swap, pair=[1, 2]).outputs == {"left": 2, "right": 1}


def test_pydantic_models_keep_their_rules_aliases_and_bytes():
    def rate(picture: Picture, extra: Annotated[int, pydantic.Field(gt=0)]) -> Picture:
        return picture.model_copy(update={"stars": picture.stars + extra})

    def nest(folder: Folder) -> Folder:
        return Folder(took=folder.took * 2, inside=[folder])

    picture = {"data": ODD_BYTES, "taken": "2031-02-03", "id": str(uuid.UUID(int=7)), "starCount": 2}
    assert call(rate, picture=picture, extra=1).outputs == picture | {"starCount": 3}
    assert call(rate, picture=Picture(**picture), extra=1).outputs == picture | {"starCount": 3}
    assert call(rate, picture=picture, extra=0).error.code == "invalid-input"
    assert call(rate, picture=picture | {"starCount": 6}, extra=1).error.code == "invalid-input"
    assert call(nest, folder={"took": "PT1S"}).outputs == {"took": "PT2S", "inside": [{"took": "PT1S", "inside": []}]}


def test_a_models_untyped_field_is_exact_too():
    class Loose(pydantic.BaseModel):
        value: Any
        took: datetime.timedelta = datetime.timedelta(seconds=1)

    assert call(lambda: [Loose(value=b"text")]).outputs == {"result": [{"value": b"text", "took": "PT1S"}]}
    assert call(lambda: Loose(value=float("nan"))).error.code == "invalid-output"


def test_json_schemas_stand_in_for_hints():
    takes = {"type": "object", "properties": {"a b": {"type": "integer"}}, "additionalProperties": True}
    gives = {"type": "object", "properties": {"sum": {"type": "integer"}}, "required": ["sum"]}
    total = tool(lambda **given: {"sum": sum(given.values())}, name="total", input_schema=takes, output_schema=gives)
    with Host([total]) as host:
        assert host.call("total", {"a b": 1, "other": 2}).outputs == {"sum": 3}


def test_methods_and_partials_are_tools_and_a_tool_is_still_a_function():
    class Counter:
        def add(self, amount: int, base: int = 0) -> int:
            return base + amount

    assert call(Counter().add, amount=2).outputs == {"result": 2}
    assert call(functools.partial(Counter().add, base=40), amount=2).outputs == {"result": 42}
    assert call(functools.partial(Counter().add, base=40), amount=2, base=0).status == "rejected"
    assert tool(Counter().add)(2, base=1) == 3
    assert tool(tool(Counter().add)).input_schema == tool(Counter().add).input_schema


def test_integers_and_bytes_are_exact_through_a_script():
    def same(value: Any) -> Any:
        return value

    value = {"least": -(2**63), "most": 2**64 - 1, "odd": 2**53 + 1, "raw": [ODD_BYTES], "half": 0.5, "yes": True}
    with Host([same], journal="state") as host:
        report = host.run("def main(v):\n    return {'v': same(value=v).result}", {"v": value}, step_outputs=True)
        assert repr(report.outputs["v"]) == repr(value)
        assert host.journal.show(report.run_id)["calls"][0]["outputs"]["kept"] == {"result": value}
        assert host.call("same", {"value": value}, step_outputs=True).steps[0].outputs == {"result": value}


def circle():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: 2**64, "64 bits"),
        (lambda: float("nan"), "NaN"),
        (lambda: {1: 2}, "keys of a dict"),
        (lambda: "\ud83d", "surrogate"),
        (lambda: object(), "no JSON form"),
        (circle, "contains itself"),
    ],
)
def test_what_cannot_be_kept_exactly_is_refused(make, cause):
    error = call(make).error
    assert error.code == "invalid-output" and cause in error.message
    with pytest.raises((TypeError, ValueError), match=cause):
        call(lambda value: None, value=make())


def test_a_result_is_held_to_its_hint():
    def wrong() -> int:
        return "one"

    assert call(wrong).error.code == "invalid-output"


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("raised", [KeyError("gone"), SystemExit(3)])
def test_an_exception_fails_the_step_and_keeps_its_traceback(is_async, raised):
    def deep_inside():
        raise raised

    async def awaiting():
        deep_inside()

    report = call(awaiting if is_async else deep_inside)
    assert (report.status, report.error.code) == ("failed", "exception")
    assert report.error.message == f"{type(raised).__name__}: {raised}"
    assert "in deep_inside" in report.error.details["traceback"]
    with pytest.raises(planhost.RunFailed) as caught:
        report.raise_for_status()
    assert caught.value.__cause__ is raised


def test_a_failure_has_its_code_and_is_retried_under_one_key():
    keys = []

    def flaky(context: Context) -> None:
        keys.append(context.call_key)
        raise Failure("busy", "later", retry_after=0.001, details={"raw": ODD_BYTES})

    with Host([flaky]) as host:
        error = host.run([{"action": "flaky", "retry": {"attempts": 3}}]).error
        assert (error.code, error.message, error.details) == ("busy", "later", {"raw": ODD_BYTES})
        assert len(keys) == 3 and len(set(keys)) == 1
        assert isinstance(host.run("flaky()").error.exception, Failure)


def test_hooks_run_newest_first_and_an_undo_only_after_a_failure():
    done = []

    async def release(what):
        done.append(what)

    def take(context: Context) -> None:
        context.defer(release, "lock")
        context.undo(done.append, "booking")

    with Host([take]) as host:
        assert host.call("take").succeeded and done == ["lock"]
        done.clear()
        report = host.run([*steps("take"), {"action": "core.fail", "args": {"message": "no"}}])
        assert done == ["booking", "lock"]
        assert [(hook.token, hook.status) for hook in report.cleanups] == [
            ("append", "succeeded"),
            ("release", "succeeded"),
        ]


def test_a_hook_that_raises_is_reported():
    def take(context: Context) -> None:
        context.defer(int, "x")

    report = call(take)
    assert report.succeeded and report.cleanup_failed
    assert report.cleanups[0].error.message.startswith("ValueError")


def spread(*items: int): ...
def unresolved(item: "Missing"): ...  # noqa: F821
def opaque(item: Host): ...


@pytest.mark.parametrize(
    ("function", "options", "cause"),
    [
        (spread, {}, "passed by name"),
        (unresolved, {}, "Missing"),
        (opaque, {}, "`Host` has no JSON form"),
        (lambda: None, {}, "needs a `name`"),
        (circle, {"effect": "reads"}, "`effect` is"),
        (circle, {"efect": "read"}, "no option `efect`"),
        ("read", {}, "made from a function"),
    ],
)
def test_a_tool_that_cannot_be_is_refused_at_once(function, options, cause):
    with pytest.raises(TypeError, match=cause):
        tool(function, **options)
