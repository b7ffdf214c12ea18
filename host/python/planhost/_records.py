"""What the host tells a program. Each record has the keys of the command's JSON as attributes."""

from collections.abc import Sequence
from typing import Any, Literal


class Record:
    """Not a dataclass, which would double the time that the package takes to load."""

    def __init__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{key}={value!r}' for key, value in vars(self).items())})"

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def to_dict(self) -> dict[str, Any]:
        """The same in dicts and lists. Bytes stay bytes."""
        return {key: _undo_records(value) for key, value in vars(self).items() if key != "exception"}


def _undo_records(value: object) -> object:
    if isinstance(value, list):
        return [_undo_records(item) for item in value]
    return value.to_dict() if isinstance(value, Record) else value


class Diagnostic(Record):
    """An error or a warning of the checker. `candidates` are the valid names, nearest first."""

    severity: Literal["error", "warning"]
    code: str
    message: str
    line: int
    column: int
    candidates: list[str]
    step: str | None = None

    def __str__(self) -> str:
        names = ", ".join(f"`{name}`" for name in self.candidates)
        text = f"{self.severity}[{self.code}] line {self.line}, column {self.column}: {self.message}"
        return f"{text} (valid here: {names})" if names else text


class StepError(Record):
    """Why a call, a hook or a run did not succeed. On a run's error, `exception` is what its tool raised."""

    source: Literal["host", "plugin"]
    code: str
    message: str
    step: str | None = None
    retryable: bool = False
    retry_after_ms: int | None = None
    details: Any = None
    exception: BaseException | None = None

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


class Outcome(Record):
    """A record that may have an error."""

    error: StepError | None = None

    def __init__(self, fields: dict[str, Any]) -> None:
        super().__init__(fields)
        if "error" in fields:
            self.error = StepError(fields["error"])


class Step(Outcome):
    """What became of a step, or of a script's call site. It has `outputs` only under `step_outputs=True`."""

    id: str
    action: str
    status: Literal["succeeded", "failed", "skipped", "cancelled", "not_run"]
    attempts: int
    fuel: int
    duration_us: int
    steps: "list[Step]"
    line: int | None = None
    reason: str | None = None
    warnings: Sequence[str] = ()
    outputs: dict[str, Any] | None = None

    def __init__(self, fields: dict[str, Any]) -> None:
        super().__init__(fields)
        self.steps = [Step(inner) for inner in fields["steps"]]


class Cleanup(Outcome):
    """What became of a cleanup hook. For a tool's hook, `plugin` is the tool and `token` the function's name."""

    plugin: str
    step: str
    token: str
    status: Literal["succeeded", "failed"]


class Pending(Record):
    """A call that waits for a person's approval, or a question of `human.ask`, whose `inputs` have `question`.

    If a flow rule is why it waits, each of `flows` says in its `text` where the data came from.
    """

    id: str
    kind: Literal["approval", "question"]
    step: str
    action: str
    inputs: dict[str, Any]
    flows: list[dict[str, Any]]


class Approval(Record):
    """A call that is about to be made, with exactly the inputs that it will get. `flows` are as in `Pending`."""

    run_id: str
    step: str
    action: str
    effect: Literal["pure", "read", "write"]
    inputs: dict[str, Any]
    flows: list[dict[str, Any]]


class Event(Record):
    """Something that happened in a run. Its `type` decides which other attributes it has.

    `step_started` has `action`; `progress` has `fraction` and `message`; `log` has `level` and `message`;
    `step_finished` and `cleanup` have `report`.
    """

    type: Literal["step_started", "progress", "log", "step_finished", "cleanup"]
    step: str
    action: str | None = None
    fraction: float | None = None
    level: Literal["debug", "info", "warn", "error"] | None = None
    message: str | None = None
    report: Step | Cleanup | None = None

    def __init__(self, fields: dict[str, Any]) -> None:
        super().__init__(fields)
        if "report" in fields:
            self.report = (Cleanup if self.type == "cleanup" else Step)(fields["report"])


class Action(Record):
    """An action that plans can call. The properties of its two JSON Schemas are its inputs and outputs."""

    name: str
    description: str
    effect: Literal["pure", "read", "write"]
    input_schema: dict[str, Any]
    output_schema: dict[str, Any]
    annotations: dict[str, str]
    disabled: bool
    missing_grants: list[str]
