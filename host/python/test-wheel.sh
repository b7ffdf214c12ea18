#!/bin/sh
# Installs the wheel $1 in an empty environment outside the checkout, and runs every test there without Rust.
# Then installs the last commit from a git URL, which builds it.
set -eu
wheel=$1
package=$(cd "$(dirname "$0")" && pwd)
checkout=$(cd "$package/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

without_rust() {
    venv=$1
    shift
    path=$scratch/$venv/bin
    for folder in $(echo "$PATH" | tr : ' '); do
        [ -e "$folder/cargo" ] || [ -e "$folder/rustc" ] || path=$path:$folder
    done
    env -u PYTHONPATH PATH="$path" "$@"
}
works() {
    without_rust "$1" python -c 'import planhost; assert planhost.Host().run("return {\"n\": 6 * 7}").outputs["n"] == 42'
    without_rust "$1" planhost --version
}

python3 -m venv from-wheel
without_rust from-wheel pip install --quiet --no-index "$wheel"
works from-wheel
without_rust from-wheel pip install --quiet --no-compile "$wheel[langchain,openai-agents,pydantic-ai]" mypy pytest \
    -c "$package/requirements.txt" -c "$checkout/plugins/sdk-python/requirements.txt"
without_rust from-wheel pytest --quiet -p no:cacheprovider "$package/tests"
without_rust from-wheel mypy --strict -p planhost

python3 -m venv from-git
from-git/bin/pip install --quiet --no-cache-dir "git+file://$checkout@$(git -C "$checkout" rev-parse HEAD)"
works from-git
