#!/bin/sh
# Lints and type-checks all Python of the kit and its examples, and runs the tests that need no component.
# The tools of requirements.txt must be on PATH.
set -eu
cd "$(dirname "$0")"
example=../../examples/polyglot/stats/src
scratch=../../target/sdk-python

rm -rf "$scratch/bindings"
componentize-py --quiet --wit-path ../../wit --wit-path wit --world planhost:python-kit/kit bindings "$scratch/bindings"
export MYPYPATH="$scratch/bindings" PYTHONPATH=".:$scratch/bindings" PYTHONDONTWRITEBYTECODE=1
export MYPY_CACHE_DIR="$scratch/mypy" RUFF_NO_CACHE=true

ruff format --config pyproject.toml --check . "$example"
ruff check --config pyproject.toml . "$example"
mypy planhost template tests/probe.py
mypy "$example"
pytest --quiet -p no:cacheprovider tests
