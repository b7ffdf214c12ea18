#!/bin/sh
# Lints and type-checks the prelude of scripts, and lints the programs that compare scripts with CPython.
# The tools of plugins/sdk-python/requirements.txt must be on PATH.
set -eu
cd "$(dirname "$0")/../.."
config=script/library/pyproject.toml
tests=../../../tests/e2e/scripts
export MYPY_CACHE_DIR=../../../target/script-prelude/mypy RUFF_NO_CACHE=true

ruff format --config $config --check script $tests
ruff check --config $config script
ruff check --config $config --ignore ANN $tests
mypy --config-file $config --explicit-package-bases script
