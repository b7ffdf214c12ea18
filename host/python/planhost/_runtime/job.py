"""One job of the host's, from its function's call to its result."""

from collections.abc import Awaitable, Callable, Mapping
from contextvars import Context as Variables
from contextvars import ContextVar
from typing import Any, Protocol
from weakref import WeakValueDictionary

from .. import _native
from .._options import Approver, Person
from .._records import Approval, Pending
from .context import Context
from .request import Request

# The job that this code runs in. A run that it starts borrows its slot, and is cancelled with it.
current = ContextVar[tuple[_native.Connection, int] | None]("planhost_job", default=None)
_MAX_RAISED = 64


class Callee(Protocol):
    """A tool, as a job uses it."""

    def _call(self, inputs: dict[str, Any], context: Context) -> object: ...
    def _outputs(self, result: Any) -> object: ...


class Functions:
    """A program's functions that one host may call, and the tasks in which some of them run now."""

    def __init__(self) -> None:
        self.tools_by_name: dict[str, Callee] = {}
        # By key. It also has those that were removed, as long as a request that began earlier keeps them.
        self.tools = WeakValueDictionary[int, Callee]()
        # By scope. The host's is under `None`.
        self.approvers: dict[int | None, Approver] = {}
        self.person: Person | None = None
        self.stoppers: dict[int, Callable[[], object]] = {}


class Job:
    """Whatever its function does, the host gets a result."""

    def __init__(
        self, fields: dict[str, Any], native: _native.Connection, functions: Functions, request: Request | None
    ) -> None:
        self._fields, self._native, self._functions, self._request = fields, native, functions, request
        self._kind: str = fields["type"]
        self._ticket: int = fields["ticket"]

    def perform(self) -> None:
        if not self._native.is_stopped(self._ticket):
            (self._request.variables.copy() if self._request else Variables()).run(self._perform)

    def _perform(self) -> None:
        current.set((self._native, self._ticket))
        try:
            result = self._call()
            if isinstance(result, Awaitable):
                self._submit(result)
            else:
                self._finish(self._describe(result))
        except BaseException as error:
            self._fail(error)

    def _call(self) -> object:
        fields, functions, request = self._fields, self._functions, self._request
        if self._kind == "call":
            context = Context(self._native, self._ticket, request, fields["call_key"])
            return functions.tools[fields["tool"]]._call(fields["inputs"], context)
        if self._kind == "approve":
            return functions.approvers[fields["scope"]](Approval(fields["call"]))
        if self._kind == "hook":
            assert request
            return request.hooks.pop(fields["hook"])()
        person = request.ask if request and fields["own"] else functions.person
        assert person
        return person(Pending(fields["pending"]))

    def _describe(self, result: object) -> Mapping[str, object]:
        if self._kind == "call":
            return {"outputs": self._functions.tools[self._fields["tool"]]._outputs(result)}
        if self._kind == "hook":
            return {}
        from . import verdicts

        return verdicts.of_approver(result) if self._kind == "approve" else verdicts.of_person(result)

    def _submit(self, result: Awaitable[object]) -> None:
        from . import loops

        stoppers, has_ended = self._functions.stoppers, False

        async def complete() -> None:
            nonlocal has_ended
            try:
                self._finish(self._describe(await result))
            except BaseException as error:
                self._fail(error)
                if isinstance(error, KeyboardInterrupt):
                    raise
            finally:
                has_ended = True
                stoppers.pop(self._ticket, None)

        stop = stoppers[self._ticket] = loops.submit(complete, self._request.loop if self._request else None)
        # The task may have ended already, or the notice to stop may have come before there was a task.
        if has_ended or self._native.is_stopped(self._ticket):
            stoppers.pop(self._ticket, None)
            stop()

    def _finish(self, result: Mapping[str, Any]) -> None:
        try:
            self._native.finish(self._ticket, result)
        except (TypeError, ValueError):
            from .._hints.values import named, plain
            from .._kit._failure import Failure

            try:
                converted = {"outputs": named(result["outputs"])} if "outputs" in result else plain(result)
                self._native.finish(self._ticket, converted)
            except (TypeError, ValueError) as error:
                raise Failure("invalid-output", f"it gave what plans cannot hold: {error}") from error

    def _fail(self, error: BaseException) -> None:
        from . import verdicts

        if self._kind in ("approve", "ask"):
            self._finish(verdicts.refusal(error))
            return
        failure = verdicts.failure(error)
        if self._request:
            raised = self._request.raised
            raised[str(failure["message"])] = error
            for message in list(raised)[:-_MAX_RAISED]:
                raised.pop(message, None)
        try:
            self._finish({"failure": failure})
        except Exception:
            self._finish({"failure": {"code": failure["code"], "message": failure["message"]}})
