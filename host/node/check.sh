#!/usr/bin/env bash
# Lints, compiles and tests the package on the native library that is given.
set -euo pipefail
cd "$(dirname "$0")"

ln -sf "$1" planhost.node
npm run --silent build
npx tsc -p bench
npm run --silent lint
npm test --silent
