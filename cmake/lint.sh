#!/usr/bin/env bash
# usage: cmake/lint.sh BUILD_FOLDER [JOBS]
# Checks the format of all code, and runs clang-tidy on every file that the build compiles.
set -euo pipefail
build=$(realpath "$1")
cd "$(dirname "${BASH_SOURCE[0]}")/.."

find app core io tests \( -name '*.[ch]pp' -o -name '*.js' \) -print0 | xargs -0 clang-format-19 --dry-run --Werror
flake8 tests inputs
mypy --strict --ignore-missing-imports --follow-imports=skip --cache-dir /dev/null inputs/pet/*.py
shellcheck .ci/run cmake/*.sh inputs/slurm/*.sh

# Most of clang-tidy's time goes to the libraries' headers, so it takes the files in batches. Its
# static analyser looks into included sources only if the batch has UnifiedSource in its name.
batches=$build/lint
mapfile -t found < <(sed -n 's/^\(Kokkos[A-Za-z]*_DIR\):PATH=/-D\1=/p' "$build/CMakeCache.txt")
rm -rf "$batches"
cmake --preset openmp -B "$batches" "${found[@]}" -DRECKO_TESTS=ON -DCMAKE_UNITY_BUILD=ON \
  -DCMAKE_UNITY_BUILD_BATCH_SIZE=36 >/dev/null
find "$batches" -name 'unity_*.cxx' -execdir sh -c 'mv "$1" "UnifiedSource_${1#./}"' sh {} \;
sed -i 's|/unity_|/UnifiedSource_unity_|g' "$batches/compile_commands.json"
find "$batches" -name 'UnifiedSource_*.cxx' \
  -exec sed -i '/^#include/s|$| // NOLINT(bugprone-suspicious-include)|' {} +
run-clang-tidy-19 -quiet -p "$batches" -j "${2:-2}" -config-file .clang-tidy -extra-arg=-Werror \
  -extra-arg=-Wno-missing-designated-field-initializers |
  { grep -vE '^(\[|Running clang-tidy|[0-9]+ warnings? generated|$)' || true; }
echo "lint: all checks passed"
