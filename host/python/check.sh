#!/bin/sh
# Lints and type-checks the package, and tests it on the library that `cargo build` has left in the folder $1.
# ruff, mypy, pytest and pydantic must be on PATH. Further arguments go to pytest.
set -eu
target=$1
shift
cd "$(dirname "$0")"
staged="$target/python-package"
rules="--config ../../plugins/sdk-python/pyproject.toml"
export MYPY_CACHE_DIR="$target/python-mypy" RUFF_NO_CACHE=true

ruff format $rules --check .
ruff check $rules planhost benchmark.py
ruff check $rules --ignore ANN tests
mypy planhost benchmark.py

rm -rf "$staged" && mkdir -p "$staged"
cp -RLp planhost "$staged"
case $(uname -s) in Darwin) suffix=dylib ;; *) suffix=so ;; esac
ln -s "$target/debug/libplanhost_python.$suffix" "$staged/planhost/_native.abi3.so"
# The other tests have compiled the plugins into this cache.
PYTHONPATH="$staged" PLANHOST_CACHE_DIR="$target/tmp/planhost-cache" \
    pytest --quiet -p no:cacheprovider --ignore tests/installed tests "$@"
