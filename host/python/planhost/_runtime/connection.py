"""A native host, and the threads that take its notices and its jobs.

They are daemons, so that neither an open host nor a function that hangs keeps the process from ending.
"""

import atexit
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .. import _errors, _native
from . import job
from .request import Request

# As many as the calls that a host has in flight by default.
_MAX_IDLE_WORKERS = 64
# How long the cleanup of unfinished runs may delay the end of the process.
_EXIT_SECONDS = 10

_open: set["Connection"] = set()


class Connection:
    """One thread takes the notices, in order. For jobs, one more than the busy ones is always waiting."""

    def __init__(self) -> None:
        self.native = _native.Connection()
        if self.native.is_forked():
            raise _errors.Forked
        self.functions = job.Functions()
        self._requests: dict[int, Request] = {}
        # A dict, since `setdefault` needs no lock, and the collector may close a host at any moment.
        self._closing: dict[str, Request] = {}
        self._idle_workers = 1
        self._idle_lock = threading.Lock()
        self._change_lock = threading.Lock()
        self._ended = threading.Event()
        _start("planhost-notices", self._take_notices)
        _start("planhost-worker", self._take_jobs)
        _open.add(self)

    def request(self, owner: object, method: str, params: dict[str, Any]) -> Request:
        """A request that is not sent yet."""
        within = job.current.get()
        if within and within[0] is self.native:
            params["within"] = within[1]
        return Request(self.native, owner, lambda request: self._send(request, method, params))

    def change(self, request: Request, name: str, tool: job.Callee | None = None) -> None:
        """Makes a request after which the action `name` is `tool`, or is no tool."""
        with self._change_lock:
            earlier = self.functions.tools_by_name.get(name)
            request.result()
            if tool is None:
                self.functions.tools_by_name.pop(name, None)
            else:
                self.functions.tools_by_name[name] = tool
            for under_way in list(self._requests.values()):
                under_way.kept.append(earlier)

    def close(self) -> Request | None:
        """Begins to close the host, unless that has begun. In a forked child there is nothing to close."""
        if self.native.is_forked():
            return None
        request = self.request(None, "close", {})
        closing = self._closing.setdefault("request", request)
        if closing is request:
            request.send()
        return closing

    def _send(self, request: Request, method: str, params: dict[str, Any]) -> None:
        if self.native.is_forked():
            raise _errors.Forked
        # It is listed first, so that it is ended even if the host closes just now.
        self._requests[request.id] = request
        try:
            if self._closing and method != "close":
                raise _errors.Closed
            try:
                self.native.request(request.id, method, params)
            except TypeError:
                from .._hints.values import plain

                self.native.request(request.id, method, plain(params))
        except Exception:
            self._requests.pop(request.id, None)
            raise

    def _take_notices(self) -> None:
        while self._handle_notice(self.native.next_notice()):
            pass
        self.functions.tools_by_name.clear()
        _open.discard(self)
        for request in list(self._requests.values()):
            request.receive({"type": "error", "kind": "closed", "message": str(_errors.Closed())})
        self._requests.clear()
        self._ended.set()

    def _handle_notice(self, notice: dict[str, Any] | None) -> bool:
        """A function of its own, so that the thread holds on to nothing while it waits."""
        if notice is None:
            return False
        kind = notice["type"]
        if kind == "stop":
            if stop := self.functions.stoppers.pop(notice["ticket"], None):
                # The task's loop may be closed.
                with suppress(RuntimeError):
                    stop()
        elif kind == "warning":
            import logging

            logging.getLogger("planhost").warning("%s", notice["message"])
        elif request := self._requests.get(notice["request"]):
            if kind in ("result", "error"):
                self._requests.pop(request.id, None)
                if request is self._closing.get("request"):
                    self.native.end()
            request.receive(notice)
        return True

    def _take_jobs(self) -> None:
        while self._handle_job(self.native.next_job()):
            pass

    def _handle_job(self, fields: dict[str, Any] | None) -> bool:
        """Returns whether this thread is to wait for another job."""
        if fields is None:
            return False
        with self._idle_lock:
            is_last = self._idle_workers == 1
            self._idle_workers -= 1
        if is_last:
            self._add_worker()
        job.Job(fields, self.native, self.functions, self._requests.get(fields["request"])).perform()
        with self._idle_lock:
            is_needed = self._idle_workers < _MAX_IDLE_WORKERS
            self._idle_workers += is_needed
        return is_needed

    def _add_worker(self) -> None:
        with self._idle_lock:
            self._idle_workers += 1
        try:
            _start("planhost-worker", self._take_jobs)
        except RuntimeError:
            # The interpreter is ending or has too many threads, so jobs wait for those that there are.
            with self._idle_lock:
                self._idle_workers -= 1


def _start(name: str, work: Callable[[], None]) -> None:
    threading.Thread(target=work, name=name, daemon=True).start()


@atexit.register
def _close_all() -> None:
    closing = [connection for connection in list(_open) if connection.close()]
    deadline = time.monotonic() + _EXIT_SECONDS
    for connection in closing:
        connection._ended.wait(deadline - time.monotonic())
