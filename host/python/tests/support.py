"""What several tests use."""

import re
import subprocess
import sys
import textwrap
import time
from pathlib import Path

CHECKOUT = Path(__file__).parents[3]
# It only keeps a broken test from hanging.
PATIENCE = 300


def examples():
    """The manual's programs, each with the text that it is shown to print."""
    page = (CHECKOUT / "docs/embedding-python.md").read_text()
    return re.findall(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", page, re.MULTILINE | re.DOTALL)


def is_for_a_framework(code):
    return "import run_plan" in code


def program(code):
    """Starts a Python program."""
    Path("program.py").write_text(textwrap.dedent(code))
    pipe = subprocess.PIPE
    return subprocess.Popen([sys.executable, "-u", "program.py"], stdin=pipe, stdout=pipe, stderr=pipe, text=True)


def output_of(code):
    """What a program prints that succeeds, and has nothing to complain of."""
    process = program(code)
    printed, complaints = process.communicate(timeout=PATIENCE)
    assert (process.returncode, complaints) == (0, ""), complaints
    return printed


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def steps(*actions):
    return [{"id": action, "action": action} for action in actions]
