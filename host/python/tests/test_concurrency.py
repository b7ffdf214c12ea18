"""Threads, tasks, cancellation, and tools that hang or call the host again."""

import asyncio
import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import PATIENCE, eventually, steps

import planhost
from planhost import Context, Failure, Host, tool


def test_four_threads_runs_overlap():
    meeting = threading.Barrier(4, timeout=PATIENCE)
    with Host([tool(lambda: meeting.wait(), name="meet")]) as host, ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(lambda _: host.call("meet").outputs["result"], range(4))) == [0, 1, 2, 3]


def test_a_runs_reads_overlap():
    meeting = threading.Barrier(20, timeout=PATIENCE)
    with Host([tool(lambda: meeting.wait(), name="meet", effect="read")]) as host:
        assert sorted(host.run([{"action": "meet", "for_each": [0] * 20}]).outputs["result"]) == list(range(20))


def test_an_async_tool_runs_on_the_callers_loop_if_that_is_free():
    async def where() -> int:
        return id(asyncio.get_running_loop())

    async def main():
        async with await Host.aopen([where]) as host:
            plan, here = await host.acheck(steps("where")), await where()
            assert (await host.arun(plan)).outputs == {"result": here}
            run = await host.astart(plan)
            assert [event.type async for event in run.aevents()] == ["step_started", "step_finished"]
            assert (await run.areport()).outputs == {"result": here}
            assert host.run(plan).outputs == host.run(plan).outputs != {"result": here}

    asyncio.run(main())


def test_cancelling_a_task_cancels_its_tool_and_waits_for_the_cleanup():
    async def main():
        began, stopped, undone = asyncio.Event(), asyncio.Event(), []

        async def undo():
            await asyncio.sleep(0.01)
            undone.append(True)

        async def wait(context: Context) -> None:
            context.undo(undo)
            began.set()
            try:
                await asyncio.sleep(PATIENCE)
            finally:
                stopped.set()

        async with Host([wait]) as host:
            task = asyncio.create_task(host.acall("wait"))
            await began.wait()
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            assert undone and stopped.is_set()

    asyncio.run(main())


@pytest.mark.parametrize("way", ["cancel", "close", "listener"])
def test_a_cancelled_run_tells_its_tool_and_cleans_up(way):
    began, noticed, undone = threading.Event(), threading.Event(), []

    def wait(context: Context) -> None:
        context.undo(undone.append, True)
        context.progress(0)
        began.set()
        eventually(lambda: context.cancelled)
        noticed.set()
        raise Failure("stopped", "as asked")

    with Host([wait]) as host:
        if way == "listener":
            with pytest.raises(ZeroDivisionError):
                host.call("wait", on_event=lambda event: event.type == "progress" and 1 / 0)
        else:
            run = host.start(steps("wait"))
            assert began.wait(PATIENCE)
            run.cancel() if way == "cancel" else host.close()
            assert (run.report().status, run.report().in_doubt) == ("cancelled", {"wait": 1})
        assert undone and noticed.wait(PATIENCE)


def test_a_tool_that_hangs_is_timed_out_and_its_late_undo_still_runs():
    began, go_on, undone = threading.Event(), threading.Event(), threading.Event()

    @tool(timeout_ms=300)
    def hang(context: Context) -> None:
        began.set()
        go_on.wait()
        context.undo(undone.set)

    with Host([hang, tool(lambda: 1, name="other")], limits={"concurrency": 1}) as host:
        assert host.call("hang").error.code == "timeout"
        assert host.call("other").succeeded
    go_on.set()
    assert began.is_set() and undone.wait(PATIENCE)


@pytest.mark.parametrize("kind", ["plain", "awaiting", "blocking"])
def test_a_tool_and_its_hook_may_call_the_host_even_with_one_slot(kind):
    hooks = []

    def plain(depth: int, context: Context) -> int:
        context.defer(lambda: hooks.append(host.call("core.echo", {"value": depth}).outputs["value"]))
        return depth and 1 + host.call(kind, {"depth": depth - 1}).outputs["result"]

    async def blocking(depth: int, context: Context) -> int:
        return plain(depth, context)

    async def awaiting(depth: int, context: Context) -> int:
        context.defer(hooks.append, depth)
        return depth and 1 + (await host.acall(kind, {"depth": depth - 1})).outputs["result"]

    with Host([plain, awaiting, blocking], limits={"concurrency": 1}) as host:
        assert host.call(kind, {"depth": 3}).outputs == {"result": 3}
    assert hooks == [0, 1, 2, 3]


def test_a_run_inside_a_tool_is_cancelled_with_it():
    began, inner = threading.Event(), []

    async def wait() -> None:
        began.set()
        await asyncio.sleep(PATIENCE)

    with Host([wait, tool(lambda: inner.append(host.call("wait").status), name="outer")]) as host:
        run = host.start(steps("outer"))
        assert began.wait(PATIENCE)
        run.cancel()
        eventually(lambda: inner)
    assert inner == ["cancelled"]


def test_a_run_keeps_a_tool_that_is_replaced_and_then_lets_it_go():
    old = tool(lambda: "old", name="which")
    with Host([old, tool(lambda: host.add(tool(lambda: "new", name="which"), replace=True), name="swap")]) as host:
        alive = weakref.ref(old)
        del old
        assert host.run(steps("swap", "which")).outputs == {"result": "old"}
        assert host.call("which").outputs == {"result": "new"}
        eventually(lambda: alive() is None)


def test_use_after_close_raises():
    host = Host()
    scope, plan = host.scope(), host.check(steps())
    host.close()
    host.close()
    for use in (lambda: host.run(plan), scope.prompt, host.scope, lambda: asyncio.run(host.arun(plan))):
        with pytest.raises(planhost.Closed, match="the host is closed"):
            use()


def test_a_dropped_host_frees_its_threads_and_its_tools():
    before = set(threading.enumerate())
    function = tool(lambda: 1, name="one")
    assert Host([function]).call("one").succeeded
    alive = weakref.ref(function)
    del function
    gc.collect()
    eventually(lambda: set(threading.enumerate()) <= before and alive() is None)
