"""A type checker sees the installed package's types."""

import subprocess
import sys

from support import examples, is_for_a_framework

MIXED = """
import planhost
def a(id: int) -> None: ...
def b() -> None: ...
plain, mixed = [a, b], [planhost.tool(a), b]
planhost.Host(plain), planhost.Host(mixed)
"""


def test_the_manuals_examples_are_well_typed_and_a_mistake_is_found(desk):
    for index, (code, _) in enumerate(examples()):
        if not is_for_a_framework(code):
            (desk / f"example_{index}.py").write_text(code)
    (desk / "mixed.py").write_text(MIXED)
    (desk / "wrong.py").write_text("import planhost\nplanhost.Host(allow_reed=[]).run('').output\n")
    printed = subprocess.run([sys.executable, "-m", "mypy", "--strict", "."], capture_output=True, text=True).stdout
    assert [line.partition(":")[0] for line in printed.splitlines() if ": error:" in line] == ["wrong.py"] * 2, printed
