#!/usr/bin/env bash
# Builds build/breakeven_VERSION_ARCHITECTURE.deb.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-packages.sh package
scripts/build.sh
cpack --config build/CPackConfig.cmake -B build
