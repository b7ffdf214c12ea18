#!/bin/sh
# Lints and type-checks the library's Python. The tools of plugins/sdk-python/requirements.txt must be on PATH.
set -eu
cd "$(dirname "$0")"
root=../../../../..
tests="$root/tests/e2e/scripts/python"
export MYPYPATH=../lower MYPY_CACHE_DIR="$root/target/script-library/mypy" RUFF_NO_CACHE=true

ruff format --config pyproject.toml --check python "$tests"
ruff check --config pyproject.toml python
ruff check --config pyproject.toml --ignore ANN "$tests"
mypy python
