#!/usr/bin/env bash
# Checks the C++ with clang-format and clang-tidy, the shell with shellcheck, and Python with ruff and mypy.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

usage="Usage: tools/lint.sh [--build DIR] [--jobs N] [FOLDER...]
DIR must have been configured by CMake, with the tests. Without folders, the whole project is checked."
build=build
jobs=$(nproc)
. utils/parse_options.sh
(($# > 0)) || set -- src bin python tests utils steps egs tools .ci
failed=()

files() { find "$@" -not -path 'egs/*/data/*' -not -path 'egs/*/exp/*' -not -path 'egs/*/downloads/*' -type f | sort; }
mapfile -t code < <(files "$@" \( -name '*.cc' -o -name '*.c' -o -name '*.h' -o -name '*.inc' \))
mapfile -t scripts < <(files "$@" \( -name '*.sh' -o -name '*.pl' -o -name '*.bash' -o -name '*.bats' -o -name run -o -name jebena \))

((${#code[@]} == 0)) || clang-format --dry-run --Werror "${code[@]}" || failed+=(clang-format)
printf '%s\n' "${scripts[@]}" | grep . | xargs -r -d '\n' -n 16 -P "$jobs" shellcheck || ((${#scripts[@]} == 0)) ||
  failed+=(shellcheck)

mapfile -t python < <(files "$@" -name '*.py')
if ((${#python[@]} > 0)); then
  ruff=${JEBENA_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/jebena}/ruff
  command -v ruff >/dev/null || { tools/install_conda.sh "$ruff" ruff ruff && PATH=$PATH:$ruff/bin; }
  ruff check --quiet "${python[@]}" && ruff format --check --quiet "${python[@]}" || failed+=(ruff)
fi
if [[ " $* " == *" python "* ]]; then
  mypy=${JEBENA_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/jebena}/mypy
  tools/install_conda.sh "$mypy" mypy mypy numpy
  "$mypy/bin/mypy" --no-error-summary --cache-dir="$build/mypy" || failed+=(mypy)
fi

# clang-tidy spends its time in the headers, so the sources of a folder that compile alike are checked as one unit.
if ((${#code[@]} > 0)); then
  units=$(realpath "$build")/lint
  cmake -D "BUILD=$(realpath "$build")" -D "SOURCES=$(IFS=';' && echo "${code[*]}")" -P cmake/lint_units.cmake
  find "$units" -name '*.cc' -print0 | sort -z |
    xargs -0r -n 1 -P "$jobs" clang-tidy --quiet --config-file=.clang-tidy -p "$units" 2>&1 |
    sed '/^[0-9]* warnings\{0,1\} generated\.$/d' || failed+=(clang-tidy)
fi

if ((${#failed[@]} > 0)); then
  echo "lint: ${failed[*]} found faults" >&2
  exit 1
fi
echo "lint: ${#code[@]} C++ files and $((${#scripts[@]} + ${#python[@]})) scripts are clean"
