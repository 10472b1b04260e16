#!/usr/bin/env bash
# count_skips.sh LOG: how many tests skipped, and why, by the LastTest.log of a run of ctest.
set -euo pipefail

(($# == 1)) || { echo "Usage: count_skips.sh LOG" >&2 && exit 1; }
# Bats gives the reason after a test's name, GoogleTest on the line after the place, and a test of CMake's own alone.
LC_ALL=C awk '
  function note(reason) { count[reason == "" ? "no reason was given" : reason]++; total++ }
  reason_follows { note($0); reason_follows = 0 }
  /^[^ ].*:[0-9]+: Skipped$/ { reason_follows = 1 }
  /^ok [0-9]+ .* # skip( |$)/ { sub(/^.* # skip ?/, ""); note($0) }
  sub(/^Skipped: /, "") { note($0) }
  END {
    print total == 0 ? "No test skipped." : total == 1 ? "1 test skipped:" : total " tests skipped:"
    fflush()
    for (reason in count) printf "%5d  %s\n", count[reason], reason | "sort -k 1,1nr -k 2"
  }' "$1"
