"""What the adapters for agent frameworks share."""

import asyncio
import contextvars
import inspect
import json
import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from typing import Any, Unpack

from ._hints.ports import Outputs, hints_of
from ._hints.schemas import Json, with_bytes, with_iso_dates
from ._host import Host
from ._kit._failure import Failure
from ._options import Effect, HostOptions
from ._scope import Scope
from ._tool import Tool, ToolOptions

NAME = "run_plan"
# All that a model can send. So it has no way to approve a call.
PARAMETERS: Json = {
    "type": "object",
    "properties": {"plan": {"type": "string", "description": "The text of a Python script."}},
    "required": ["plan"],
    "additionalProperties": False,
}
Effects = Mapping[str, Effect] | None
AnyTool = Tool[..., Any]

# What the framework gave to the call of `run_plan` that this code runs for.
_agents_context = contextvars.ContextVar[Any]("planhost_agents_context", default=None)


def convert_all(tools: Iterable[Any], effects: Effects, convert: Callable[[Any], AnyTool]) -> list[AnyTool]:
    """The tools as actions. No framework says what a tool touches, so each writes unless `effects` names it."""
    given = list(tools)
    converted = [one if isinstance(one, Tool) else convert(one) for one in given]
    named = {new.name: new for new, old in zip(converted, given, strict=True) if new is not old}
    for name, effect in (effects or {}).items():
        if name not in named:
            raise ValueError(f"`effects` names `{name}`, which is not among the framework's tools: {', '.join(named)}")
        named[name].effect = effect
    return converted


def adapted(
    invoke: Callable[..., object], schema: Json, typed: Callable[..., object] | None, **options: Unpack[ToolOptions]
) -> AnyTool:
    """An action whose outputs follow the return type of `typed`, the tool's own function, as far as that is data."""
    try:
        outputs = Outputs(hints_of(typed).get("return", Any) if typed else Any)
    except TypeError:
        outputs = Outputs(Any)
    options["input_schema"] = {"additionalProperties": False} | with_iso_dates(with_bytes(schema))
    return Tool(invoke, options, outputs)


def scope_for(
    tools: Scope | Iterable[Any], actions: Callable[..., list[AnyTool]], effects: Effects, options: HostOptions
) -> Scope:
    if not isinstance(tools, Scope):
        return Host(actions(tools, effects=effects), **options)
    if effects or options:
        raise TypeError("a host or a scope has its options already; give `effects` to `actions`")
    return tools


def agents_context(*, is_needed: bool) -> Any:
    context = _agents_context.get()
    if context is None and is_needed:
        raise Failure("no-context", "this tool needs an agent's context, so only an agent's `run_plan` can call it")
    return context


def run(scope: Scope, plan: object, context: object) -> str:
    token = _agents_context.set(context)
    try:
        return _text(scope.run_for_model(_plan(plan)))
    finally:
        _agents_context.reset(token)


async def arun(scope: Scope, plan: object, context: object) -> str:
    token = _agents_context.set(context)
    try:
        return _text(await scope.arun_for_model(_plan(plan)))
    finally:
        _agents_context.reset(token)


def _plan(plan: object) -> str:
    """Whatever a model sends gets a diagnostic, and never an exception."""
    text = plan if isinstance(plan, str) else json.dumps(plan)
    return text.encode(errors="backslashreplace").decode()


def _text(reply: dict[str, Any]) -> str:
    return json.dumps(reply, ensure_ascii=False, separators=(",", ":"))


async def settled(result: Any) -> Any:
    return await result if inspect.isawaitable(result) else result


async def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """A plain function gets a daemon thread. In a loop's own pool, one that hangs would keep the process alive."""
    if inspect.iscoroutinefunction(function):
        return await function(*args, **kwargs)
    future: Future[Any] = Future()

    def work() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function(*args, **kwargs))
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=[work], name="planhost-tool", daemon=True).start()
    return await settled(await asyncio.wrap_future(future))
