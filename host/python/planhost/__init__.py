"""Checks and runs the plans and Python scripts that language models write.

    @planhost.tool(effect="read")
    def price(item: str) -> int:
        return 3

    with planhost.Host(tools=[price]) as host:
        report = host.run("return {'total': 2 * price(item='tea').result}")

`planhost.langchain`, `planhost.pydantic_ai` and `planhost.openai_agents` offer a host to those frameworks' agents.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._errors import Closed, ConfigError, Forked, JournalError, PlanhostError, Rejected, RunFailed
from ._host import Host
from ._journal import Journal
from ._native import VERSION
from ._options import Effect, FlowRule, HostOptions, Limits, PluginOptions, Reply, RunOptions, ScopeOptions
from ._records import Action, Approval, Cleanup, Diagnostic, Event, Pending, Step, StepError
from ._report import Report
from ._run import Run
from ._runtime.context import Context
from ._scope import Plan, Scope

__version__ = VERSION

# Reading type hints takes much of the standard library, which a host without tools need not load.
_LAZY = {"Failure": "_kit._failure", "Schema": "_kit._types", "Syntax": "_kit._types", "Tool": "_tool", "tool": "_tool"}
_FOR_PLUGINS = ("Hook", "Plugin", "call_key", "http", "progress", "setting")

if TYPE_CHECKING:
    from ._kit._failure import Failure
    from ._kit._types import Schema, Syntax
    from ._tool import Tool, tool
else:

    def __getattr__(name: str) -> object:
        if name in _LAZY:
            return getattr(import_module(f".{_LAZY[name]}", __name__), name)
        if name in _FOR_PLUGINS:
            raise ImportError(
                f"`{name}` belongs to the kit for plugins, and this is the package that embeds the host. "
                "Build a plugin with `planhost build`, and put its .planhost/python first on the path to import it"
            )
        raise AttributeError(f"module 'planhost' has no attribute {name!r}")


__all__ = [
    "Action",
    "Approval",
    "Cleanup",
    "Closed",
    "ConfigError",
    "Context",
    "Diagnostic",
    "Effect",
    "Event",
    "Failure",
    "FlowRule",
    "Forked",
    "Host",
    "HostOptions",
    "Journal",
    "JournalError",
    "Limits",
    "Pending",
    "Plan",
    "PlanhostError",
    "PluginOptions",
    "Rejected",
    "Reply",
    "Report",
    "Run",
    "RunFailed",
    "RunOptions",
    "Schema",
    "Scope",
    "ScopeOptions",
    "Step",
    "StepError",
    "Syntax",
    "Tool",
    "tool",
]
