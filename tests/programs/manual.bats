#!/usr/bin/env bats
# What can be checked of the manual without running it.
load ../support/common

@test "the program reference is that of this build; if not, run make docs" {
  "$ROOT/tools/program_reference.sh" | diff "$ROOT/docs/programs.md" -
}
