#!/usr/bin/env bash
# installed.sh PACKAGE: installs it in an empty project outside the checkout, and tests it there with no Rust on PATH.
set -euo pipefail
tests=$(cd "$(dirname "$0")" && pwd)
export PLANHOST_CHECKOUT=$tests/../../..

project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cd "$project"
mkdir bin
for program in node npm npx sh env; do ln -s "$(command -v $program)" bin; done
bare() { PATH=$project/bin "$@"; }
pinned() { echo "$1@$(node -p "require('$tests/../package.json').devDependencies['$1']")"; }

echo '{"private": true, "type": "module"}' >package.json
bare npm install --silent "$1"
# It needs no other package.
bare node -e 'require("planhost").Host.create().then((host) => host.check("text.stats(text=str(1))"))'
bare npx planhost --version

bare npm install --silent "$(pinned ai)" "$(pinned zod)" "$(pinned typescript)" "$(pinned @types/node)"
cp -R "$tests" tests
bare node --test tests/*.test.js

# A plugin inside the same project still gets the kit, and then runs on the package.
npx planhost new greet --lang js
(cd greet && npm install --silent && npx planhost build)
bare node -e 'require("planhost").Host.create({ plugins: ["greet/greet.wasm"] }).then((host) => host.actions())
  .then((actions) => assert(actions.some(({ name }) => name.startsWith("greet."))))'
