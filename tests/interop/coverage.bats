#!/usr/bin/env bats
# The programs that docs/kaldi.md promises are built, and are in the tests of this folder.

load ../support/common

# shellcheck disable=SC2016  # The backquotes are Markdown's.
promised() { sed -n '/^## Programs/,/^## /p' "$ROOT/docs/kaldi.md" | grep '^|' | grep -o '`[a-z0-9-]*`' | tr -d '`' | sort; }

@test "each promised program is built, and is run in a test against Kaldi" {
  (($(promised | wc -l) > 100))
  grep -hvE '^ *(#|@test)' "$BATS_TEST_DIRNAME"/*.bats | tr -c 'a-z0-9-' '\n' | sort -u >words
  promised | comm -23 - words | diff /dev/null -
  for program in $(promised); do "$JEBENA_BIN/$program" --help | grep "Usage: *$program" >/dev/null; done
}

@test "each is a program of Kaldi's, and none that Kaldi's recipe calls is left out" {
  need_kaldi
  need_shared
  for program in $(promised); do [[ -x $JEBENA_KALDI/bin/$program ]]; done
  sort "$SHARED/systems/kaldi-programs.txt" | comm -23 - <(promised) | diff /dev/null -
}
