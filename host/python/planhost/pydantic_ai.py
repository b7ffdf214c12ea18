"""planhost for Pydantic AI. It needs the extra `planhost[pydantic-ai]`.

agent = Agent(model, tools=[run_plan(tools)])
"""

import dataclasses
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias, Unpack

from pydantic import ValidationError
from pydantic_ai import RunContext, Tool, ToolReturn

from . import _adapter
from ._adapter import AnyTool, Effects
from ._kit._failure import Failure
from ._options import HostOptions
from ._runtime.context import Context
from ._scope import Scope

__all__ = ["actions", "run_plan"]

AgentTool: TypeAlias = Tool[Any] | Callable[..., Any]


def run_plan(
    tools: Iterable[object] | Scope = (), *, effects: Effects = None, **options: Unpack[HostOptions]
) -> Tool[Any]:
    """One tool with which a model runs scripts that call `tools`.

    Args:
        tools: Pydantic AI's tools, functions or planhost's tools; or else a host or a scope that has them.
        effects: As for `actions`.
        options: Those of `planhost.Host`.
    """
    scope = _adapter.scope_for(tools, actions, effects, options)

    async def run(context: RunContext[Any], /, plan: object = None, **_: object) -> str:
        return await _adapter.arun(scope, plan, context)

    return Tool.from_schema(run, _adapter.NAME, scope.prompt(as_tool=True), _adapter.PARAMETERS, takes_ctx=True)


def actions(tools: Iterable[object], *, effects: Effects = None) -> list[AnyTool]:
    """Pydantic AI's tools as those of a `planhost.Host`. Each counts as writing, unless `effects` has its name.

    One that `requires_approval` waits for the host's person.
    """
    return _adapter.convert_all(tools, effects, _convert)


def _convert(given: AgentTool) -> AnyTool:
    tool = given if isinstance(given, Tool) else Tool(given)
    schema = tool.function_schema

    async def invoke(*, _context: Context, **inputs: Any) -> object:
        context = _adapter.agents_context(is_needed=bool(tool.takes_ctx or tool.prepare or tool.args_validator))
        if context is not None:
            context = dataclasses.replace(
                context, tool_name=tool.name, tool_call_id=_context.call_key, tool_call_approved=tool.requires_approval
            )
        definition = await tool.prepare_tool_def(context)
        if definition is None:
            raise Failure("disabled", "the tool is not available in this run")
        if definition.kind == "unapproved" and not tool.requires_approval:
            raise Failure("denied", "its `prepare` asks for an approval: give the tool `requires_approval=True`")
        try:
            arguments = schema.validator.validate_python(inputs)
        except ValidationError as error:
            raise Failure("invalid-input", str(error)) from error
        if tool.args_validator:
            await _adapter.settled(tool.args_validator(context, **arguments))
        if schema.positional_fields or schema.var_positional_field:
            result = await schema.call(arguments, context)
        else:
            result = await _adapter.call(tool.function, *[context] * tool.takes_ctx, **arguments)
        return result.return_value if isinstance(result, ToolReturn) else result

    return _adapter.adapted(
        invoke,
        schema.json_schema,
        None if _returns_wrapper(tool.function) else tool.function,
        name=tool.name,
        description=tool.description or "",
        confirm=tool.requires_approval,
        timeout_ms=None if tool.timeout is None else round(tool.timeout * 1000),
    )


def _returns_wrapper(function: Callable[..., Any]) -> bool:
    return ToolReturn.__name__ in str(getattr(function, "__annotations__", {}).get("return"))
