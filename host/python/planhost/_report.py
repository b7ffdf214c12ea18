"""What became of a run."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from ._errors import Rejected, RunFailed
from ._records import Cleanup, Diagnostic, Outcome, Pending, Step


class Report(Outcome):
    """What became of a run.

    Attributes:
        outputs: What the plan or the script gave.
        error: Why it did not succeed. A plan that the checker rejected has `diagnostics` instead.
        pending: What a suspended run waits for.
        writes: How many calls that write have succeeded, by action.
        in_doubt: Likewise, those that were cut short and may have taken effect.
    """

    run_id: str
    status: Literal["succeeded", "failed", "cancelled", "rejected", "suspended"]
    outputs: dict[str, Any]
    diagnostics: list[Diagnostic]
    steps: list[Step]
    cleanups: list[Cleanup]
    pending: list[Pending]
    writes: dict[str, int]
    in_doubt: dict[str, int]
    cleanup_failed: bool = False

    def __init__(self, fields: dict[str, Any], raised: Mapping[str, BaseException] | None = None) -> None:
        super().__init__(fields)
        self.diagnostics = [Diagnostic(one) for one in fields["diagnostics"]]
        self.steps = [Step(one) for one in fields["steps"]]
        self.cleanups = [Cleanup(one) for one in fields["cleanups"]]
        self.pending = [Pending(one) for one in fields["pending"]]
        self.writes = fields.get("writes", {})
        self.in_doubt = fields.get("in_doubt", {})
        if self.error and raised and self.error.message in raised:
            self.error.exception = raised[self.error.message]

    @property
    def succeeded(self) -> bool:
        """Whether the steps succeeded. See also `cleanup_failed`."""
        return self.status == "succeeded"

    def raise_for_status(self) -> Self:
        """Raises `Rejected` or `RunFailed` unless the run succeeded."""
        if self.succeeded:
            return self
        if self.status == "rejected":
            raise Rejected(str(self.error or "\n".join(map(str, self.diagnostics))), self.diagnostics)
        if self.error is None:
            raise RunFailed(f"run {self.run_id} is {self.status}")
        place = f"step `{self.error.step}`: " if self.error.step else ""
        raise RunFailed(f"{place}{self.error}", self.error) from self.error.exception
