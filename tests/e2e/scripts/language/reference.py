"""Runs scripts on CPython, with the actions of `language.rs`. Reads a JSON list, and writes their outcomes."""

import ast
import contextlib
import dataclasses
import io
import json
import sys
import traceback
import types
import warnings


class ActionError(Exception):
    def __init__(self, message):
        super().__init__(f"failed: {message}")
        self.code, self.message, self.details, self.retryable = "failed", message, None, False


class Result(dict):
    @property
    def v(self):
        return self["v"]

    def __await__(self):
        yield from ()
        return self


def read(x):
    if isinstance(x, str) and x.startswith("bad"):
        raise ActionError(x)
    return Result(v=x)


def outcome(script):
    writes, printed, outputs, error = [], io.StringIO(), {}, None

    def write(x):
        writes.append(json.loads(json.dumps(x)))
        return read(x)

    scope = {"__name__": "__main__", "ActionError": ActionError, "echo": types.SimpleNamespace(read=read, write=write)}
    tree = ast.parse(script)
    last = tree.body.pop() if isinstance(tree.body[-1], ast.Expr) else None
    try:
        with contextlib.redirect_stdout(printed):
            exec(compile(tree, "script", "exec"), scope)
            value = last and eval(compile(ast.Expression(last.value), "script", "eval"), scope)
        value = json.loads(json.dumps(value, default=dataclasses.asdict))
        outputs = {} if value is None else value if isinstance(value, dict) else {"result": value}
    except ActionError as failure:
        error = failure.message
    except Exception as raised:
        lines = [frame.lineno for frame in traceback.extract_tb(raised.__traceback__) if frame.filename == "script"]
        error = f"line {lines[-1]}: {type(raised).__name__}"
    if printed.getvalue():
        outputs["printed"] = printed.getvalue()
    # A copy, since collecting a generator later could add to it.
    return {"outputs": outputs, "writes": list(writes), "error": error}


warnings.simplefilter("ignore")
json.dump([outcome(script) for script in json.load(sys.stdin)], sys.stdout)
