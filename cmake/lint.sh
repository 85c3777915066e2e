#!/usr/bin/env bash
# usage: cmake/lint.sh BUILD_FOLDER [JOBS]
# Checks the format of all code, and runs clang-tidy on every file that the build compiles.
set -euo pipefail
build=$(realpath "$1")
cd "$(dirname "${BASH_SOURCE[0]}")/.."

find app core io tests -name '*.[ch]pp' -print0 | xargs -0 clang-format-19 --dry-run --Werror
flake8 tests
shellcheck .ci/run cmake/*.sh inputs/slurm/*.sh
run-clang-tidy-19 -quiet -p "$build" -j "${2:-2}" -extra-arg=-Werror \
  -extra-arg=-Wno-missing-designated-field-initializers |
  { grep -vE '^(\[|Running clang-tidy|[0-9]+ warnings? generated|$)' || true; }
echo "lint: all checks passed"
