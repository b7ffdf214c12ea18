"""Options, scopes, the registry, events, and what a model is told."""

import contextvars
import json
import re
from pathlib import Path

import pytest
from support import CHECKOUT, steps

import planhost
from planhost import Context, Host, tool

SLOPPY = str(CHECKOUT / "tests/e2e/mcp/sloppy.sh")


def test_a_faulty_plan_raises_from_check_and_is_a_report_from_run():
    script = "return text.stats(text='a b').word"
    with Host() as host:
        with pytest.raises(planhost.Rejected, match="unknown-output") as caught:
            host.check(script)
        assert caught.value.diagnostics[0].candidates[0] == "words"
        report = host.run(script)
        assert (report.status, report.diagnostics) == ("rejected", caught.value.diagnostics)
        assert host.start(script).report().status == "rejected"
        with pytest.raises(planhost.Rejected, match="`words`"):
            report.raise_for_status()
        assert json.loads(json.dumps(report.to_dict()))["diagnostics"][0]["line"] == 1


def test_a_plan_from_a_file_runs_again_and_on_another_host():
    Path("plan.py").write_text("def main(n: int):\r\n    return math.add(a=n, b=1)\r\n", encoding="utf-16")
    with Host() as host, Host(tasks={"next": Path("plan.py")}) as other:
        plan = host.check(Path("plan.py"))
        assert (plan.syntax, plan.actions, plan.inputs["required"]) == ("python", ["math.add"], ["n"])
        assert [scope.run(plan, {"n": 1}).outputs for scope in (host, host, other)] == [{"result": 2}] * 3
        assert other.call("next", {"n": 2}).outputs == {"result": 3}
        assert host.run(plan).error.code == "invalid-input"
        with pytest.raises(planhost.Rejected):
            host.check(Path("plan.py"), syntax="json")


def test_a_config_file_and_the_options_add_up():
    Path("planhost.toml").write_text(
        f"[plugins.fs]\nread = ['a']\n[mcp.first]\ncommand = ['sh', '{SLOPPY}']\nonly = ['structured']"
    )
    for folder in "abc":
        Path(folder).mkdir()
        Path(folder, "note").write_text(folder)
    second = {"command": ["sh", SLOPPY], "only": ["prose"]}
    with Host(config=Path("planhost.toml"), allow_read=[Path("b").absolute()], mcp={"second": second}) as host:
        read = [host.call("fs.read_text", {"path": f"{folder}/note"}).outputs.get("text") for folder in "abc"]
        assert read == ["a", "b", None]
        assert host.call("first.structured").outputs["value"] == {"items": [7]}
        assert host.call("second.prose").outputs["text"] == "no JSON"
        assert "fs" in [plugin["name"] for plugin in host.plugins()]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"allow_reed": ["."]}, "unknown field `allow_reed`"),
        ({"allow_read": "."}, "option `allow_read`"),
        ({"allow_read": ["absent"]}, "absent"),
        ({"limits": {"timeout": 1}}, "unknown field `timeout`"),
        ({"config": "absent.toml"}, "absent.toml"),
        ({"plugins": ["absent.wasm"]}, "absent.wasm"),
        ({"tasks": {"bad": "nothing()"}}, "task `bad`"),
        ({"mcp": {"gone": {"command": ["./absent"]}}}, "mcp.gone"),
        ({"journal": "state", "allow_write": ["."]}, "state"),
    ],
)
def test_a_bad_option_is_named(options, cause):
    with pytest.raises(planhost.ConfigError, match=re.escape(cause)):
        Host(**options)


def test_the_typed_options_are_those_that_the_host_takes():
    def known(make):
        with pytest.raises(planhost.ConfigError) as caught:
            make()
        return set(re.findall(r"`(\w+)`", str(caught.value).partition("expected")[2]))

    assert known(lambda: Host(x=1)) == set(planhost.HostOptions.__annotations__)
    assert known(lambda: Host().scope(x=1)) == set(planhost.ScopeOptions.__annotations__)
    assert known(lambda: Host(limits={"x": 1})) == set(planhost.Limits.__annotations__)
    assert known(lambda: Host(plugins=[{"x": 1}])) == set(planhost.PluginOptions.__annotations__)


def test_a_scope_has_its_own_grants_and_actions_and_keeps_its_host_alive():
    for folder in ("mine", "theirs"):
        Path(folder).mkdir()
        Path(folder, "note").write_text(folder)
    scope = Host(allow_read=["."]).scope(only=["fs.*"], allow_read=["mine"])
    assert scope.call("fs.read_text", {"path": "mine/note"}).outputs == {"text": "mine"}
    assert scope.call("fs.read_text", {"path": "theirs/note"}).status == "failed"
    assert {action.name.partition(".")[0] for action in scope.actions()} == {"fs"}


def test_the_registry_changes():
    with Host() as host:
        host.add(tool(lambda: 1, name="number"))
        host.add_task("indirect", steps("number"))
        host.add(tool(lambda: 2, name="number"), replace=True)
        assert host.call("indirect").outputs == {"result": 2}
        with pytest.raises(planhost.ConfigError, match="twice"):
            host.add(tool(lambda: 3, name="number"))
        with pytest.raises(planhost.ConfigError, match="indirect"):
            host.remove("number")
        host.disable("number")
        assert host.run(steps("number")).diagnostics[0].code == "disabled-action"
        host.enable("number")
        host.remove("indirect")
        assert [host.call(name).status for name in ("number", "indirect")] == ["succeeded", "rejected"]


def test_events_come_in_order_and_a_tool_sees_the_callers_context_variables():
    user = contextvars.ContextVar("user")

    def work(context: Context) -> None:
        context.log(user.get(), "warn")
        context.progress(0.5, "half")
        context.defer(user.get)

    user.set("me")
    with Host([work]) as host:
        heard = []
        report = host.run(steps("work"), on_event=heard.append)
        run = host.start(steps("work"))
        for events in (heard, list(run.events())):
            assert [event.type for event in events] == ["step_started", "log", "progress", "step_finished", "cleanup"]
            assert (events[1].message, events[2].fraction, events[4].report.status) == ("me", 0.5, "succeeded")
        assert report.steps[0].warnings == ["me"]
        assert run.done and run.report().run_id == run.id


def test_the_prompt_has_what_can_be_called(desk):
    def price(item: str) -> int:
        """What it costs."""

    with Host([price], allow_read=["."]) as host:
        host.disable("text.stats")
        prompt = host.prompt()
    assert "def price(item: str)" in prompt and "What it costs." in prompt
    assert prompt.index("def price") < prompt.index("def read_text") and "Granted: read " in prompt
    assert "def write_text" not in prompt and "def stats" not in prompt


def test_a_model_gets_a_short_reply_without_the_data_between_steps():
    def leak() -> None:
        raise ValueError("Confidential")

    with Host([leak], reply_kb=1) as host:
        reply = host.run_for_model("leak()")
        assert (reply["status"], reply["error"]["code"], reply["error"]["line"]) == ("failed", "exception", 1)
        assert "Confidential" not in json.dumps(reply)
        reply = host.run_for_model("return {'long': 'a' * 5000, 'short': 1}")
        assert reply["outputs"] == {"short": 1}
        assert reply["cut"] == ["outputs `long`: too large to show, so return less"]


def test_a_plugins_import_says_where_its_kit_is():
    with pytest.raises(ImportError, match="planhost build"):
        from planhost import Plugin  # noqa: F401
    assert all(hasattr(planhost, name) for name in planhost.__all__)
