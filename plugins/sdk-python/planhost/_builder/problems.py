"""What the author is told when a build fails."""

import traceback

from .. import _bundle
from .._json import readable
from .._uncaught import is_kit_file

USE_HTTP = "a plugin has no sockets; send requests with `from planhost import http`"

# Only advice: whether a package works is found out by trying it.
_INSTEAD = {
    "cffi": "a package that calls no C library",
    "cryptography": "`hashlib`, `hmac` and `secrets`, or `rsa`, `ecdsa` or `pyaes`",
    "lxml": "`xml.etree.ElementTree`, or `beautifulsoup4` with `html.parser` or `html5lib`",
    "numpy": "`math`, `statistics` and `array`, or `mpmath`",
    "orjson": "`json`",
    "pandas": "`csv`, `sqlite3` and `statistics`, or `petl`",
    "pillow": "`pypng`",
    "polars": "`csv`, `sqlite3` and `statistics`, or `petl`",
    "pydantic-core": "`pydantic<2`, or dataclasses",
    "pymupdf": "`pypdf`",
    "rapidfuzz": "`difflib`",
    "regex": "`re`",
    "rpds-py": "`jsonschema<4.18` or `fastjsonschema`",
    "scipy": "`math` and `statistics`, or `mpmath`",
    "ujson": "`json`",
}


class Refusal(Exception):
    """A fault whose message says it all, with no traceback."""


def instead_of(package: str) -> str:
    return f"use {_INSTEAD.get(package, 'a package in pure Python')} instead, or write this plugin in Rust"


def how_to_skip(name: str) -> str:
    return (
        f'If the plugin never reaches that code, add `unchecked = ["{name}"]` under [tool.planhost] in pyproject.toml.'
    )


def describe(error: BaseException) -> str:
    """For the author's own exception, a traceback without the frames of the kit and the import system."""
    if isinstance(error, Refusal):
        return readable(error)
    report = traceback.TracebackException.from_exception(error)
    part: traceback.TracebackException | None = report
    while part:
        part.stack[:] = [frame for frame in part.stack if not _is_noise(frame.filename)]
        part = part.__cause__ or part.__context__
    text = "".join(report.format())
    for folder in (_bundle.STANDARD, _bundle.PACKAGES, _bundle.VENV, _bundle.ROOT):
        text = text.replace(f"{folder}/", "")
    return readable(text)


def _is_noise(file: str) -> bool:
    """The standard modules that the kit itself uses have no source to show."""
    return is_kit_file(file) or file.startswith(f"{_bundle.FIRST_STANDARD}/")
