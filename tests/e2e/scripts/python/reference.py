"""Runs scripts on CPython. Reads a JSON list of scripts, and writes what planhost should report for each."""

import ast
import contextlib
import io
import json
import sys
import uuid
import warnings


def outputs(script):
    tree = ast.parse(script)
    last = tree.body.pop() if isinstance(tree.body[-1], ast.Expr) else None
    scope = {"__name__": "__main__"}
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
        exec(compile(tree, "script", "exec"), scope)
        value = last and eval(compile(ast.Expression(last.value), "script", "eval"), scope)
    found = {} if value is None else dict(value) if isinstance(value, dict) else {"result": value}
    if printed.getvalue():
        found["printed"] = printed.getvalue()
    return json.loads(json.dumps(found, allow_nan=False, default=uuid.UUID.__str__))


def outcome(script):
    try:
        return outputs(script)
    except Exception as error:
        return {"raised": type(error).__name__}


warnings.simplefilter("ignore")
json.dump([outcome(script) for script in json.load(sys.stdin)], sys.stdout)
