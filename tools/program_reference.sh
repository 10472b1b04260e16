#!/usr/bin/env bash
# Prints docs/programs.md, from the --help of each program. "make docs" runs it.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"

index=$(sed 1d "$JEBENA_BIN/../programs.txt")
cat <<'END'
# Programs

`make docs` writes this page from each program's `--help`. Options are spelled `--name=value`, come before the arguments,
and are shown with their defaults. All programs also take `--config=FILE`, a file of options, `--verbose=N` and
`--print-args=false`. Run one as `jebena PROGRAM`, or by its name after sourcing a recipe's `path.sh`.

| Subject | Programs |
|---|---|
END
awk '$1 != subject { printf "%s| %s |", (NR > 1 ? " |\n" : ""), subject = $1 } { printf " [%s](#%s)", $2, $2 }
  END { print " |" }' <<<"$index"
while read -r _ program; do
  printf '\n## %s\n\n' "$program"
  "$JEBENA_BIN/$program" --help | sed -E '/^ *--(print-args|verbose|config)=/d; /^(Options:)?$/d; s/^/    /; s/ +$//'
done <<<"$index"
