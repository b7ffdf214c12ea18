"""Times CPython on a script's `main`.

Reads lines of JSON, each with the paths of a script, its input and its expected result, and answers each
with the microseconds that `main` took.
"""

import json
import runpy
import sys
import time
from pathlib import Path


def main() -> None:
    for line in sys.stdin:
        script, text, expected = json.loads(line)
        run, value = runpy.run_path(script)["main"], Path(text).read_text()
        began = time.perf_counter()
        result = run(value)
        took = time.perf_counter() - began
        assert result == json.loads(Path(expected).read_text())
        print(took * 1e6, flush=True)


if __name__ == "__main__":
    main()
