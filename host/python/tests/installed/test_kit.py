"""One environment holds this package and the kit for plugins."""

import os
import subprocess
import sys
from pathlib import Path

import planhost


def test_the_installed_command_builds_a_plugin_that_the_package_runs(desk):
    def run(program, *arguments, cwd):
        environment = os.environ | {"VIRTUAL_ENV": sys.prefix}
        subprocess.run([Path(sys.prefix, "bin", program), *arguments], cwd=cwd, env=environment, check=True)

    project = desk / "hello"
    run("planhost", "new", "hello", "--lang", "python", cwd=desk)
    run("planhost", "build", cwd=project)
    run("mypy", cwd=project)
    with planhost.Host(plugins=[project / "hello.wasm"]) as host:
        assert "world" in host.call("hello.greet", {"name": "world"}).outputs["greeting"]
