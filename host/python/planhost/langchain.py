"""planhost for LangChain and LangGraph. It needs the extra `planhost[langchain]`.

agent = create_agent(model, [run_plan(tools)])
"""

import dataclasses
import inspect
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias, Unpack, get_args, get_origin

from langchain_core import tools as lc
from langgraph.prebuilt import InjectedState, InjectedStore, ToolRuntime
from langgraph.types import Command

from . import _adapter
from ._adapter import AnyTool, Effects
from ._hints.ports import hints_of
from ._kit._failure import Failure
from ._options import HostOptions
from ._runtime.context import Context
from ._scope import Scope

__all__ = ["actions", "run_plan"]

AgentTool: TypeAlias = lc.BaseTool | Callable[..., Any]
_Injector = Callable[[ToolRuntime[Any, Any]], object]


def run_plan(
    tools: Iterable[object] | Scope = (), *, effects: Effects = None, **options: Unpack[HostOptions]
) -> lc.BaseTool:
    """One tool with which a model runs scripts that call `tools`.

    Args:
        tools: LangChain's tools, functions or planhost's tools; or else a host or a scope that has them.
        effects: As for `actions`.
        options: Those of `planhost.Host`.
    """
    scope = _adapter.scope_for(tools, actions, effects, options)

    # LangGraph fills in `runtime` by its exact type. A direct call has none.
    def run(plan: object = None, runtime: ToolRuntime = None, **_: object) -> str:  # type: ignore[assignment]
        return _adapter.run(scope, plan, runtime)

    async def arun(plan: object = None, runtime: ToolRuntime = None, **_: object) -> str:  # type: ignore[assignment]
        return await _adapter.arun(scope, plan, runtime)

    description, schema = scope.prompt(as_tool=True), _adapter.PARAMETERS
    return lc.StructuredTool(name=_adapter.NAME, description=description, args_schema=schema, func=run, coroutine=arun)


def actions(tools: Iterable[object], *, effects: Effects = None) -> list[AnyTool]:
    """LangChain's tools as those of a `planhost.Host`. Each counts as writing, unless `effects` has its name."""
    return _adapter.convert_all(tools, effects, _convert)


def _convert(given: AgentTool) -> AnyTool:
    tool = given if isinstance(given, lc.BaseTool) else lc.StructuredTool.from_function(**_function_fields(given))
    # An error that is turned into text would pass for a result.
    tool = tool.model_copy(update={"handle_tool_error": False, "handle_validation_error": False})
    if isinstance(tool, lc.StructuredTool | lc.Tool):
        function, is_async = tool.coroutine or tool.func, tool.coroutine is not None
    else:
        function, is_async = tool._run, type(tool)._arun is not lc.BaseTool._arun
    hints = hints_of(function) if function else {}
    injectors = {name: inject for name, hint in hints.items() if (inject := _injector(tool.name, name, hint))}

    def arguments(inputs: dict[str, Any], context: Context) -> dict[str, Any]:
        runtime = _adapter.agents_context(is_needed=bool(injectors))
        if runtime is not None:
            runtime = dataclasses.replace(runtime, tool_call_id=context.call_key)
        return inputs | {name: inject(runtime) for name, inject in injectors.items()}

    def invoke(*, _context: Context, **inputs: Any) -> object:
        return _data(tool.invoke(arguments(inputs, _context)))

    async def ainvoke(*, _context: Context, **inputs: Any) -> object:
        return _data(await tool.ainvoke(arguments(inputs, _context)))

    typed = function if tool.response_format == "content" else None
    return _adapter.adapted(
        ainvoke if is_async else invoke, _schema(tool), typed, name=tool.name, description=tool.description
    )


def _function_fields(function: Callable[..., Any]) -> dict[str, Any]:
    kind = "coroutine" if inspect.iscoroutinefunction(function) else "func"
    return {kind: function, "description": inspect.getdoc(function) or function.__name__}


def _schema(tool: lc.BaseTool) -> dict[str, Any]:
    if isinstance(tool, lc.Tool) and tool.args_schema is None:
        return {"type": "object", "properties": tool.args, "required": list(tool.args)}
    schema: Any = tool.tool_call_schema
    return dict(schema if isinstance(schema, dict) else schema.model_json_schema())


def _injector(tool: str, parameter: str, hint: Any) -> _Injector | None:
    """How a parameter that the model does not see gets its value."""
    if (get_origin(hint) or hint) is ToolRuntime:
        return lambda runtime: runtime
    for mark in get_args(hint)[1:]:
        kind = mark if isinstance(mark, type) else type(mark)
        if kind is InjectedStore:
            return lambda runtime: runtime.store
        if kind is InjectedState:
            field = getattr(mark, "field", None)
            return lambda runtime: _part(runtime.state, field)
        if issubclass(kind, lc.InjectedToolArg):
            raise TypeError(f"tool `{tool}`: a script cannot fill in `{parameter}`; give the tool to the agent itself")
    return None


def _part(state: Any, field: str | None) -> object:
    if field is None:
        return state
    return state[field] if isinstance(state, dict) else getattr(state, field)


def _data(result: object) -> object:
    if isinstance(result, Command):
        raise Failure("invalid-output", "a Command cannot pass through a script: give this tool to the agent itself")
    return result
