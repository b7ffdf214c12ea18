"""The runs that a host has recorded."""

from collections.abc import Mapping
from typing import Any, Unpack

from ._options import Reply, RunOptions
from ._report import Report
from ._runtime.channel import Channel, areport_of, report_of
from ._runtime.request import Request


class Journal:
    """A host's journal, which other processes and the `planhost` command may share.

    A run is named by its id, or by a start of it that is unique. To go on with a run, the scope that this
    came from must have the run's tools. Every method raises `JournalError` for a host without a journal.
    """

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def runs(self, limit: int = 50, *, status: str | None = None, tenant: str | None = None) -> list[dict[str, Any]]:
        """The latest runs of all scopes, newest first, as `planhost runs --json` lists them."""
        return list(self._channel.request("runs", limit=limit, status=status, tenant=tenant).result())

    def waiting(self) -> list[dict[str, Any]]:
        """The runs that died or failed to clean up, in the order to `recover` them in."""
        return list(self._channel.request("waiting").result())

    def show(self, run: str) -> dict[str, Any]:
        """All that is known of a run, as `planhost show --json` gives it."""
        return dict(self._channel.request("show", run=run).result())

    def reply(self, run: str, replies: Mapping[str, Reply], **options: Unpack[RunOptions]) -> Report:
        """Goes on with a suspended run. `replies` are by the `id` of each pending call."""
        return report_of(self._reply(run, replies, options))

    async def areply(self, run: str, replies: Mapping[str, Reply], **options: Unpack[RunOptions]) -> Report:
        """As `reply`, for asyncio."""
        return await areport_of(self._reply(run, replies, options))

    def resume(self, run: str, *, retry_in_doubt: bool = False, **options: Unpack[RunOptions]) -> Report:
        """Goes on with a dead or suspended run. It repeats no finished write, and one in doubt only if told to."""
        return report_of(self._channel.run_request("resume", options, run=run, retry_in_doubt=retry_in_doubt))

    async def aresume(self, run: str, *, retry_in_doubt: bool = False, **options: Unpack[RunOptions]) -> Report:
        """As `resume`, for asyncio."""
        return await areport_of(self._channel.run_request("resume", options, run=run, retry_in_doubt=retry_in_doubt))

    def recover(self, run: str) -> Report:
        """Ends a dead run, and does the cleanup that it left."""
        return report_of(self._channel.request("recover", run=run))

    async def arecover(self, run: str) -> Report:
        """As `recover`, for asyncio."""
        return await areport_of(self._channel.request("recover", run=run))

    def cancel(self, run: str) -> Report:
        """Ends a suspended run, and does its cleanup."""
        return report_of(self._channel.request("cancel", run=run))

    async def acancel(self, run: str) -> Report:
        """As `cancel`, for asyncio."""
        return await areport_of(self._channel.request("cancel", run=run))

    def abandon(self, run: str) -> None:
        """Ends a run without cleanup, for cleanup that can never succeed."""
        self._channel.request("abandon", run=run).result()

    def _reply(self, run: str, replies: Mapping[str, Reply], options: RunOptions) -> Request:
        from ._runtime.verdicts import of_person

        fields = {pending: of_person(reply) for pending, reply in replies.items()}
        return self._channel.run_request("reply", options, run=run, replies=fields)
