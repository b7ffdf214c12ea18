"""Signals, forks, the end of the process, and the command."""

import json
import signal
import subprocess
import sys

import pytest
from support import PATIENCE, eventually, output_of, program

WAITING = """
import asyncio, threading, planhost
began = threading.Event()
def hang(context: planhost.Context) -> None:
    context.undo(print, "undone")
    print("began")
    began.set()
    threading.Event().wait()
host = planhost.Host([hang], limits={"timeout_ms": 1_000_000})
"""


@pytest.mark.parametrize("wait", ["host.call('hang')", "asyncio.run(host.acall('hang'))"])
def test_ctrl_c_is_raised_after_the_cleanup(wait):
    # The tests may have been started with the signal ignored.
    arm = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    process = program(f"{arm}{WAITING}try: {wait}\nexcept KeyboardInterrupt: print('interrupted')")
    assert process.stdout.readline() == "began\n"
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=PATIENCE) == ("undone\ninterrupted\n", "")


def test_the_end_of_a_program_cleans_up_and_waits_for_no_tool():
    assert output_of(f"{WAITING}host.start('hang()'); began.wait()") == "began\nundone\n"


def test_a_program_ends_while_its_threads_are_busy():
    code = """
        import threading, planhost
        began = threading.Barrier(5)
        async def two() -> int: return 2
        def work():
            host = planhost.Host([planhost.tool(lambda: 1, name="one"), two])
            began.wait()
            try:
                while True: host.run([{"action": "one"}, {"action": "two"}])
            except planhost.Closed: pass
        for _ in range(4): threading.Thread(target=work, daemon=True).start()
        began.wait()
    """
    for _ in range(3):
        assert output_of(code) == ""


def test_a_forked_child_is_told_why_and_the_parent_goes_on():
    printed = output_of("""
        import os, warnings, planhost
        warnings.simplefilter("ignore")
        if os.fork() == 0:
            print("early", planhost.Host().call("core.echo", {"value": 1}).status)
            raise SystemExit
        os.wait()
        host = planhost.Host(journal="state")
        run = host.start([{"action": "core.sleep", "args": {"ms": 20000}}])
        if os.fork() == 0:
            for use in (host.prompt, planhost.Host, run.report, run.cancel):
                try: use()
                except planhost.Forked: print("forked")
            host.close()
            del host, run, use
            raise SystemExit
        print(os.wait()[1], host.call("core.echo", {"value": 1}).status)
    """)
    assert printed == "early succeeded\n" + "forked\n" * 4 + "0 succeeded\n"


def test_a_trap_is_a_failure_whatever_faulthandler_does():
    printed = output_of("""
        import faulthandler, planhost
        overflow = {"action": "json.query", "args": {"value": 0, "filter": "def f: 1 + f; f"}}
        host = planhost.Host([planhost.tool(lambda: faulthandler.enable(), name="enable")])
        for change in (faulthandler.enable, faulthandler.disable):
            change()
            print(host.run([overflow]).error.code)
        print(host.run([{"action": "enable"}, overflow]).error.code)
    """)
    assert printed == "trap\n" * 3


def test_the_command_has_its_name_its_status_and_its_ctrl_c(desk):
    command = [sys.executable, "-m", "planhost"]
    wrong = subprocess.run([*command, "run"], capture_output=True, text=True)
    assert wrong.returncode == 2 and "Usage: planhost run" in wrong.stderr

    (desk / "out").mkdir()
    script = "fs.write_text(path='out/began', text='')\ncore.sleep(ms=20000)"
    (desk / "plan.py").write_text(script)
    running = subprocess.Popen([*command, "run", "plan.py", "--allow-write", "out", "--json"], stdout=subprocess.PIPE)
    eventually((desk / "out/began").exists)
    running.send_signal(signal.SIGINT)
    assert json.loads(running.communicate(timeout=PATIENCE)[0])["status"] == "cancelled"
    assert running.returncode == 130
