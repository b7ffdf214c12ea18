"""Approvals, questions, pauses and the journal."""

import asyncio
import signal
from pathlib import Path

import pytest
from support import PATIENCE, program, steps

import planhost
from planhost import Host, Reply, tool


@pytest.fixture
def sent():
    return []


@pytest.fixture
def send(sent):
    @tool
    def send(data: bytes = b"") -> None:
        sent.append(data)

    return send


def broken(_):
    raise RuntimeError("Confidential")


async def agrees(_):
    return True


@pytest.mark.parametrize("option", ["approve", "ask"])
@pytest.mark.parametrize(
    ("decide", "is_made"),
    [
        (lambda call: call.inputs == {"data": b"\xff"} and call.action == "send", True),
        (agrees, True),
        (lambda _: Reply.approve(), True),
        (lambda _: False, False),
        (lambda _: None, False),
        (lambda _: 1, False),
        (lambda _: "yes", False),
        (lambda _: Reply.answer(True), False),
        (lambda _: Reply.later(), False),
        (broken, False),
    ],
)
def test_only_a_clear_yes_approves(send, sent, option, decide, is_made):
    with Host([send], confirm_writes=option == "ask", **{option: decide}) as host:
        report = host.call("send", {"data": b"\xff"})
    assert (report.succeeded, len(sent)) == (is_made, is_made)
    assert is_made or (report.error.code == "denied" and "Confidential" not in report.error.message)


def test_a_scopes_hook_is_asked_as_well_as_the_hosts(send):
    with Host([send], approve=lambda _: True) as host:
        assert host.scope(approve=lambda _: "not for you").call("send").error.message == "not for you"
        assert host.call("send").succeeded


def test_a_tool_can_demand_a_person_whom_no_hook_replaces(send, sent):
    guarded = tool(send, name="guarded", confirm=True)
    with Host([send, guarded], approve=lambda _: True, ask=lambda _: False) as host:
        assert host.call("guarded").error.code == "denied" and not sent
        assert host.call("guarded", ask=lambda _: True).succeeded
        assert host.call("send").succeeded
    with Host() as host, pytest.raises(planhost.ConfigError, match="confirm"):
        host.add(guarded)


def test_a_question_is_answered():
    with Host(ask=lambda pending: Reply.answer(pending.inputs["question"].upper())) as host:
        assert host.call("human.ask", {"question": "who?"}).outputs == {"answer": "WHO?"}


def test_a_suspended_run_goes_on_in_another_host_or_is_cancelled(send, sent):
    options = {"journal": "state", "confirm_writes": True}
    with Host([send], **options) as host:
        first, second = (host.scope(tenant=name).call("send", {"data": b"\xff"}) for name in "ab")
    assert (first.status, first.pending[0].inputs, sent) == ("suspended", {"data": b"\xff"}, [])

    with Host([send], **options) as host:
        journal = host.journal
        assert [run["run_id"] for run in journal.runs(status="suspended", tenant="a")] == [first.run_id]
        with pytest.raises(planhost.JournalError, match="not pending"):
            journal.reply(first.run_id, {"other": Reply.approve()})
        assert asyncio.run(journal.areply(first.run_id[:10], {first.pending[0].id: Reply.approve()})).succeeded
        assert journal.cancel(second.run_id).status == "cancelled"
        assert sent == [b"\xff"]
    with Host() as host, pytest.raises(planhost.JournalError, match="keeps no journal"):
        host.journal.runs()


@pytest.mark.parametrize("way", ["resume", "recover"])
def test_a_killed_run_is_resumed_or_recovered(way):
    plan = {"steps": steps("first", "second"), "finally": steps("last")}
    process = program(f"""
        import os, signal, planhost
        def first() -> None: pass
        def second() -> None: os.kill(os.getpid(), signal.SIGKILL)
        def last() -> None: pass
        planhost.Host([first, second, last], journal="state").run({plan})
    """)
    process.communicate(timeout=PATIENCE)
    assert process.returncode == -signal.SIGKILL

    called = []

    def recording(name):
        def record() -> None:
            called.append(name)

        return tool(record, name=name)

    with Host(map(recording, ["first", "second", "last"]), journal=Path("state")) as host:
        (run,) = [run["run_id"] for run in host.journal.waiting()]
        if way == "resume":
            with pytest.raises(planhost.JournalError, match="second"):
                host.journal.resume(run)
            assert host.journal.resume(run, retry_in_doubt=True).succeeded and called == ["second", "last"]
        else:
            assert host.journal.recover(run).status == "cancelled" and called == ["last"]
        assert host.journal.waiting() == []


def test_a_reply_of_the_wrong_kind_refuses_with_advice():
    def send() -> None: ...

    with Host([send], confirm_writes=True, ask=lambda _: "no") as host:
        assert "Reply.refuse(reason)" in host.call("send").error.message
    with Host([send], approve=lambda _: None) as host:
        assert "`approve` must return True, False, a reason" in host.call("send").error.message
