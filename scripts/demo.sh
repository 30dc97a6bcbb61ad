#!/usr/bin/env bash
# Builds breakeven and runs the allflushall scenario. Arguments go to `breakeven run`.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/build.sh
build/breakeven run allflushall "$@"
