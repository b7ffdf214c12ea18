"""Where plans are checked and run: a host, or one view of it."""

import weakref
from collections.abc import Mapping
from typing import Any, Literal, Unpack

from ._journal import Journal
from ._options import Person, RunOptions, Source, plan_of
from ._records import Action, Diagnostic
from ._report import Report
from ._run import Run
from ._runtime.channel import Channel, areport_of, report_of
from ._runtime.connection import Connection
from ._runtime.request import Request

Inputs = Mapping[str, object] | None
Syntax = Literal["json", "python"]


class Plan:
    """A plan or a script that has passed the checker. It can run any number of times.

    Attributes:
        text: What was checked.
        warnings: What the checker let pass.
        inputs: A JSON Schema of its inputs.
        actions: The names of the actions that it calls.
    """

    def __init__(self, connection: Connection, handle: int, fields: dict[str, Any]) -> None:
        self.text: str = fields["text"]
        self.syntax: Syntax = fields["syntax"]
        self.warnings = [Diagnostic(warning) for warning in fields["warnings"]]
        self.inputs: dict[str, Any] = fields["inputs"]
        self.actions: list[str] = fields["actions"]
        self._connection, self._handle = connection, handle
        weakref.finalize(self, connection.native.release, handle).atexit = False

    def __repr__(self) -> str:
        return f"<planhost.Plan in {self.syntax}, calling {', '.join(self.actions) or 'nothing'}>"


class Scope:
    """Checks and runs plans. A `Host` is one, and `Host.scope` makes others. Any thread may use it.

    A plan is given as a model's reply or other text, as a JSON plan in dicts and lists, or as a `pathlib.Path`.
    Each method that may take long has a twin for asyncio, whose name starts with `a`.
    """

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def check(self, plan: Source, *, syntax: Syntax | None = None) -> Plan:
        """Checks a plan or a script, and runs nothing. Raises `Rejected`. Without `syntax`, the text decides."""
        request = self._channel.request("check", plan=plan_of(plan), syntax=syntax)
        return Plan(self._channel.connection, request.id, request.result())

    async def acheck(self, plan: Source, *, syntax: Syntax | None = None) -> Plan:
        """As `check`, for asyncio."""
        request = self._channel.request("check", plan=plan_of(plan), syntax=syntax)
        return Plan(self._channel.connection, request.id, await request.aresult())

    def run(self, plan: Plan | Source, inputs: Inputs = None, **options: Unpack[RunOptions]) -> Report:
        """Runs a plan, after checking it if need be. Whatever the plan does or lacks, the result is a report.

        Ctrl-C cancels the run, and is raised once it has cleaned up.
        """
        return report_of(self._run(plan, inputs, options))

    async def arun(self, plan: Plan | Source, inputs: Inputs = None, **options: Unpack[RunOptions]) -> Report:
        """As `run`. Async tools run on the caller's event loop, and cancelling the task cancels the run."""
        return await areport_of(self._run(plan, inputs, options))

    def start(
        self, plan: Plan | Source, inputs: Inputs = None, *, ask: Person | None = None, step_outputs: bool = False
    ) -> Run:
        """Starts a run in the background."""
        request = self._run(plan, inputs, {"ask": ask, "step_outputs": step_outputs}, events=True)
        request.start()
        return Run(request)

    async def astart(
        self, plan: Plan | Source, inputs: Inputs = None, *, ask: Person | None = None, step_outputs: bool = False
    ) -> Run:
        """As `start`. Async tools run on the caller's event loop."""
        request = self._run(plan, inputs, {"ask": ask, "step_outputs": step_outputs}, events=True)
        await request.astart()
        return Run(request)

    def call(self, action: str, inputs: Inputs = None, **options: Unpack[RunOptions]) -> Report:
        """Calls one action, as a plan of one step."""
        return report_of(self._channel.run_request("run", options, action=action, inputs=inputs))

    async def acall(self, action: str, inputs: Inputs = None, **options: Unpack[RunOptions]) -> Report:
        """As `call`, for asyncio."""
        return await areport_of(self._channel.run_request("run", options, action=action, inputs=inputs))

    def run_for_model(self, plan: Source, inputs: Inputs = None, **options: Unpack[RunOptions]) -> dict[str, Any]:
        """Runs a model's plan as `planhost serve --agent` does, and gives the same short reply.

        The reply is plain JSON data, and leaves out what passed between the steps.
        """
        return dict(self._channel.run_request("run_for_model", options, plan=plan_of(plan), inputs=inputs).result())

    async def arun_for_model(
        self, plan: Source, inputs: Inputs = None, **options: Unpack[RunOptions]
    ) -> dict[str, Any]:
        """As `run_for_model`, for asyncio."""
        request = self._channel.run_request("run_for_model", options, plan=plan_of(plan), inputs=inputs)
        return dict(await request.aresult())

    def prompt(self, *, as_tool: bool = False) -> str:
        """Tells a model how to write a script, what is granted, and the signatures of the actions that it can call.

        Args:
            as_tool: Words it as the description of a tool that takes the script as `plan`.
        """
        return str(self._channel.request("prompt", tool=as_tool).result())

    def actions(self) -> list[Action]:
        """The actions that this scope sees, sorted by name."""
        return [Action(fields) for fields in self._channel.request("actions").result()]

    def plugins(self) -> list[dict[str, Any]]:
        """The plugins that this scope sees, with what each asks for and is granted."""
        return list(self._channel.request("plugins").result())

    def disable(self, action: str) -> None:
        """Has new plans that call it rejected, and its calls in runs under way fail. A host's scopes follow it."""
        self._channel.request("disable", name=action).result()

    def enable(self, action: str) -> None:
        """Undoes `disable`."""
        self._channel.request("enable", name=action).result()

    @property
    def journal(self) -> Journal:
        """The recorded runs, for a host with the option `journal`."""
        return Journal(self._channel)

    def _run(self, plan: Plan | Source, inputs: Inputs, options: RunOptions, **params: object) -> Request:
        if not isinstance(plan, Plan):
            params["plan"] = plan_of(plan)
        elif plan._connection is self._channel.connection:
            params["checked"] = plan._handle
        else:
            params.update(plan=plan.text, syntax=plan.syntax)
        request = self._channel.run_request("run", options, inputs=inputs, **params)
        request.kept.append(plan)
        return request
