"""planhost for the OpenAI Agents SDK. It needs the extra `planhost[openai-agents]`.

agent = Agent(name="Assistant", tools=[run_plan(tools)])
"""

import copy
import json
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any, TypeAlias, Unpack

from agents import FunctionTool, ToolInputGuardrailData, ToolOutputGuardrailData, function_tool
from agents.function_schema import FuncSchema, function_schema
from agents.tool import set_function_tool_failure_error_function
from agents.tool_context import ToolContext
from pydantic import ValidationError
from pydantic_core import to_json

from . import _adapter
from ._adapter import AnyTool, Effects
from ._kit._failure import Failure
from ._options import HostOptions
from ._runtime.context import Context
from ._scope import Scope

__all__ = ["actions", "run_plan"]

AgentTool: TypeAlias = FunctionTool | Callable[..., Any]


def run_plan(
    tools: Iterable[object] | Scope = (), *, effects: Effects = None, **options: Unpack[HostOptions]
) -> FunctionTool:
    """One tool with which a model runs scripts that call `tools`.

    Args:
        tools: The SDK's function tools, functions or planhost's tools; or else a host or a scope that has them.
        effects: As for `actions`.
        options: Those of `planhost.Host`.
    """
    scope = _adapter.scope_for(tools, actions, effects, options)

    async def run(context: ToolContext[Any], arguments: str) -> str:
        try:
            plan = json.loads(arguments)["plan"]
        except (ValueError, TypeError, KeyError):
            plan = None
        return await _adapter.arun(scope, plan, context)

    return FunctionTool(_adapter.NAME, scope.prompt(as_tool=True), _adapter.PARAMETERS, run)


def actions(tools: Iterable[object], *, effects: Effects = None) -> list[AnyTool]:
    """The SDK's function tools as those of a `planhost.Host`. Each counts as writing, unless `effects` has its name.

    One that has `needs_approval` waits for the host's person at every call.
    """
    return _adapter.convert_all(tools, effects, _convert)


def _convert(given: AgentTool) -> AnyTool:
    if not isinstance(given, FunctionTool) and not callable(given):
        raise TypeError(f"a {type(given).__name__} is no function tool: give it to the agent itself")
    tool = given if isinstance(given, FunctionTool) else function_tool(given, strict_mode=False)
    function: Callable[..., Any] | None = getattr(tool, "__wrapped__", None)
    # The tool's own schema is strict, so that it requires even the parameters that have defaults.
    schema = function and function_schema(function, name_override=tool.name, strict_json_schema=False)
    call = _direct_call(function, schema) if function and schema else _call_with_json(tool)
    has_checks = callable(tool.is_enabled) or bool(tool.tool_input_guardrails or tool.tool_output_guardrails)

    async def invoke(*, _context: Context, **inputs: Any) -> object:
        outer = _adapter.agents_context(is_needed=has_checks or bool(schema and schema.takes_context))
        context = copy.copy(outer) or ToolContext(None, tool_name="", tool_call_id="", tool_arguments="")
        context.tool_name, context.tool_call_id, context.tool_call = tool.name, _context.call_key, None
        context.tool_arguments = to_json(inputs, bytes_mode="base64").decode()
        agent: Any = context.agent
        if not await _adapter.settled(
            tool.is_enabled(context, agent) if callable(tool.is_enabled) else tool.is_enabled
        ):
            raise Failure("disabled", "the tool is not available in this run")
        await _pass(tool.tool_input_guardrails, ToolInputGuardrailData(context, agent))
        result = await call(context, inputs)
        await _pass(tool.tool_output_guardrails, ToolOutputGuardrailData(context, agent, result))
        return result

    return _adapter.adapted(
        invoke,
        schema.params_json_schema if schema else tool.params_json_schema,
        function,
        name=tool.name,
        description=tool.description,
        confirm=bool(tool.needs_approval),
        timeout_ms=None if tool.timeout_seconds is None else round(tool.timeout_seconds * 1000),
    )


_Call = Callable[[ToolContext[Any], dict[str, Any]], Awaitable[object]]


def _direct_call(function: Callable[..., Any], schema: FuncSchema) -> _Call:
    """It keeps bytes, which the SDK's own way through JSON would not."""

    async def call(context: ToolContext[Any], inputs: dict[str, Any]) -> object:
        try:
            args, kwargs = schema.to_call_args(schema.params_pydantic_model(**inputs))
        except ValidationError as error:
            raise Failure("invalid-input", str(error)) from error
        return await _adapter.call(function, *[context] * schema.takes_context, *args, **kwargs)

    return call


def _call_with_json(tool: FunctionTool) -> _Call:
    # An error that is turned into text would pass for a result.
    raising = set_function_tool_failure_error_function(copy.copy(tool), None)
    return lambda context, _: raising.on_invoke_tool(context, context.tool_arguments)


async def _pass(guardrails: Sequence[Any] | None, data: object) -> None:
    for guardrail in guardrails or ():
        behavior = (await guardrail.run(data)).behavior
        if behavior["type"] != "allow":
            raise Failure("denied", behavior.get("message", f"the guardrail `{guardrail.get_name()}` stopped it"))
