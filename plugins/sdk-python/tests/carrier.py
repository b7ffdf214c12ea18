"""Uses the files that a component carries, and stops in every way that has a backtrace."""

import ast
import importlib
import os
import pkgutil
import re
import shutil
import sqlite3
import tempfile
import time
from datetime import datetime
from importlib import metadata, resources
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo

import borrowed
import greeter

from planhost import Failure, Plugin

plugin = Plugin("carrier", version="0.1.0", description="Probes what a component carries.")
HERE = Path(__file__).resolve().parent
print("Printing at the top level must leave no stream open.")


@plugin.action("pure")
def carried(language: str) -> dict[str, Any]:
    print("printed in a call")
    [entry] = metadata.entry_points(group="greeter.languages")
    return {
        "computed": importlib.import_module(f"greeter.{language}").HELLO,
        "entry": entry.load(),
        "modules": [module.name for module in pkgutil.iter_modules(greeter.__path__)],
        "resource": (resources.files(greeter) / "data/words.txt").read_text(),
        "version": metadata.version("greeter"),
        "fallback": greeter.SPEED,
        "own": sorted(str(path.relative_to(HERE)) for path in HERE.rglob("*") if path.suffix in (".txt", ".env")),
        "database": sqlite3.connect(HERE / "data/numbers.db").execute("SELECT n FROM numbers").fetchone()[0],
        "borrowed": (Path(borrowed.__file__).parent / "note.txt").read_text(),
        "zone": datetime(2024, 7, 1, tzinfo=ZoneInfo("Europe/Berlin")).isoformat(),
        "codec": "東".encode("shift_jis").hex(),
    }


@plugin.action("pure")
def temporary() -> list[Any]:
    with tempfile.TemporaryDirectory() as folder, tempfile.NamedTemporaryFile("w+", dir=folder) as file:
        file.write("one two")
        file.truncate(3)
        copy = Path(shutil.copy(file.name, f"{folder}/copy")).rename(f"{folder}/moved")
        with copy.open("a") as more:
            more.write(" three")
        descriptor, name = tempfile.mkstemp()
        os.write(descriptor, b"four")
        os.close(descriptor)
        texts = [copy.read_text(), Path(name).read_text()]
    return [*texts, os.path.exists(folder)]


@plugin.action("pure")
def parse(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except SyntaxError:
        raise Failure("not-a-literal", text) from None


def größe(how: str) -> None:
    if how == "raise":
        greeter.fail()  # raise
    if how == "write":
        (HERE / "new.txt").write_text("")  # write
    if how == "match":
        re.match("(a+)+b", "a" * 60)  # match
    if how == "sleep":
        time.sleep(60)  # sleep
    os.abort()  # abort


@plugin.action("pure")
def stop(how: Literal["raise", "write", "match", "sleep", "abort"]) -> None:
    größe(how)  # stop
