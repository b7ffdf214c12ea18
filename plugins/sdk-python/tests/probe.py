"""Uses every feature of the kit. The end-to-end tests hold it to the same cases as its JavaScript twin."""

import logging
import os
import random
import shutil
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, TypedDict

from planhost import Failure, Plugin, Schema, Syntax, call_key, http, progress, setting

plugin = Plugin("probe", version="1.2.3", description="Probes the kit.", write_dirs="*", http="*", env=["PROBE"])


@plugin.action("pure", output="greeting")
def greet(name: str) -> str:
    """The starter's action, broken."""
    return f"Goodbye, {name}!"


class Row(TypedDict):
    id: int
    blob: bytes
    note: NotRequired[str | None]


@dataclass
class Echo:
    text: str | None
    data: bytes | None
    rows: list[Row] | None
    anything: Any
    mode: str
    size: int


@plugin.action("pure", idempotent=True, annotations={"speed": "quick"})
def echo(
    text: str | None = None,
    data: bytes | None = None,
    rows: list[Row] | None = None,
    anything: Any = None,
    mode: Literal["loud", "soft"] = "soft",
) -> Echo:
    """Gives back what it gets.

    Args:
        mode: How to
            say it.
    """
    return Echo(text, data, rows, anything, mode, len(data or b"") + sum(len(row["blob"]) for row in rows or []))


@plugin.action("pure")
def add(a: int, b: Annotated[int, Schema(minimum=0)]) -> int:
    return a + b


@plugin.action("pure")
def search(pattern: Annotated[str, Syntax("regex", unless="plain")], plain: bool = False) -> str:
    return pattern


@plugin.action("pure")
def fail(how: Literal["politely", "rudely", "by-deferring"]) -> None:
    if how == "politely":
        logging.debug("a logged stack must not touch any file", stack_info=True)
        raise Failure("busy", "try later", retry_after=1.5, details={"queue": 2**63})
    if how == "by-deferring":
        release.defer("x")
    raise TypeError("rude")


class Surroundings(NamedTuple):
    setting: str | None
    variable: str | None
    key: str
    random: float
    now: float


@plugin.action("read")
def look() -> Surroundings:
    logging.info("looking")
    logging.warning("still looking")
    progress(0.5, "half way")
    return Surroundings(setting("colour"), os.environ.get("PROBE"), call_key(), random.random(), time.time())


@plugin.action("write", destructive=True)
def copy(from_: Path, to: Path) -> None:
    to.write_bytes(from_.read_bytes())


@plugin.action("write", output="paths")
def tidy(dir: Path) -> list[Path]:
    (dir / "new/deep").mkdir(parents=True, exist_ok=True)
    with open(dir / "log.txt", "a") as log:
        log.write(f"{(dir / 'a.txt').stat().st_size} é {(dir / 'a.txt').read_text()}\n")
    (dir / "a.txt").rename(dir / "new/deep/a.txt")
    if (dir / "old").exists():
        shutil.rmtree(dir / "old")
    return sorted(dir.glob("*"))


@plugin.cleanup
def release(path: str) -> None:
    Path(path).unlink(missing_ok=True)


@plugin.action("write")
def reserve(path: str, hook: Literal["always", "on-failure", "dismissed"]) -> None:
    (release.defer_on_failure if hook == "on-failure" else release.defer)(path)
    Path(path).write_text("reserved")
    if hook == "dismissed":
        release.dismiss(path=path)


class Answer(TypedDict):
    status: int
    url: str
    kind: NotRequired[str]
    value: Any


@plugin.action("write")
def send(method: str, url: str, json: Any = None) -> Answer:
    options = http.Options() if json is None else http.Options(json=json)
    options["headers"] = {"Authorization": "secret"}
    response = http.request(method, url, **options).raise_for_status()
    answer = Answer(status=response.status, url=response.url, value=response.json())
    if "x-kind" in response.headers:
        answer["kind"] = response.headers["x-kind"]
    return answer


@plugin.action("pure")
def lazy() -> str:
    """Needs modules that nothing imported at build time."""
    from datetime import datetime
    from fractions import Fraction

    return f"{Fraction(2, 4)} {datetime.strptime('May 2020', '%B %Y').month} {'é'.encode('cp850').hex()}"
