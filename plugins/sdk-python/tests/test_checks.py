"""What the build reads from the author's source, and which of it is refused."""

import pytest

from planhost._builder import checks, sources
from planhost._builder.problems import Refusal


@pytest.fixture
def needs_of(tmp_path, monkeypatch):
    def read(plugin, **others):
        for name, text in {"plugin": plugin, **others}.items():
            path = tmp_path / f"{name.replace('__', '/')}.py"
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)
        monkeypatch.setattr(sources, "SOURCES", str(tmp_path))
        return sources.needs()

    return read


def required(needs):
    return {wanted.module for wanted in needs.imports if not wanted.is_optional} - {"importlib"}


@pytest.mark.parametrize(
    ("source", "modules"),
    [
        ("def f():\n import a.b\n from c import d", {"a.b", "c"}),
        ("import importlib\nimportlib.import_module('a')", {"a"}),
        ("try:\n import a\nexcept (OSError, ImportError):\n pass\nfinally:\n import b", {"b"}),
        ("try:\n import a\nexcept Exception:\n a = None", set()),
        ("try:\n import a\n a.work()\nexcept Exception:\n pass", {"a"}),
        ("try:\n import a\n HAS_A = True\nexcept:\n pass", set()),
        ("with suppress(ImportError):\n import a", set()),
        ("if typing.TYPE_CHECKING:\n import a\nelse:\n import b", {"b"}),
        ('if __name__ == "__main__":\n import a', set()),
        ("if sys.platform == 'win32':\n import a", set()),
        ("if wanted:\n import a", {"a"}),
    ],
)
def test_an_import_is_required_unless_the_code_can_do_without(needs_of, source, modules):
    assert required(needs_of(source)) == modules


def test_only_the_modules_that_the_plugin_can_reach_count(needs_of):
    others = {"tools__one": "from . import two", "tools__two": "import a", "script": "import b", "test_it": "import c"}
    assert required(needs_of("from tools import one", **others)) == {"a"}
    assert required(needs_of("import importlib\nimportlib.import_module(name)", **others)) == {"a", "b"}


@pytest.mark.parametrize(
    ("source", "message"),
    [("import tools.absent", "no module `tools.absent`"), ("from . import tools", "src is not a package")],
)
def test_a_wrong_import_of_the_authors_own_module_is_refused(needs_of, source, message):
    with pytest.raises(Refusal, match=f"plugin.py:2: .*{message}"):
        needs_of(f"def f():\n {source}", tools__one="")


@pytest.mark.parametrize(
    ("source", "module"),
    [
        ("import urllib.request\nurllib.request.urlopen(url)", "urllib"),
        ("from socket import create_connection as connect\ntry:\n connect()\nexcept Exception:\n pass", "socket"),
        ("from threading import Thread\nclass Worker(Thread): ...", "threading"),
        ("from concurrent import futures\nwith futures.ThreadPoolExecutor(): ...", "concurrent"),
        ("import subprocess as sp\ndef f():\n return sp.run([]).stdout.strip()", "subprocess"),
        ("import asyncio\nasyncio.run(f())", "asyncio"),
    ],
)
def test_a_call_that_cannot_work_is_refused_unless_its_module_is_unchecked(needs_of, source, module):
    calls = needs_of(source).calls
    with pytest.raises(Refusal, match=f'unchecked = \\["{module}"\\]'):
        checks.refuse_calls(calls, [])
    checks.refuse_calls(calls, [module])


def test_the_parts_of_those_modules_that_work_are_allowed(needs_of):
    source = "import socket, threading, urllib.parse\nthreading.Lock(); socket.inet_aton(a); urllib.parse.quote(a)"
    calls = needs_of(source).calls
    assert len(calls) == 3
    checks.refuse_calls(calls, [])
