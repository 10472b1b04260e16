# Loaded by every bats file: puts our programs on the PATH and runs each test in its own empty folder.
# shellcheck shell=bash

bats_require_minimum_version 1.5.0

ROOT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
SHARED=${JEBENA_SHARED:-$ROOT/../shared}
export FIXTURES=$SHARED/kaldi-fixtures
export JEBENA_BIN=${JEBENA_BIN:-$ROOT/build/bin}
export PATH=$JEBENA_BIN:$ROOT/utils:$PATH
export OPENBLAS_NUM_THREADS=1
# The tests are of the CPU, also on a machine with a GPU; those of tests/cuda name a module.
export JEBENA_GPU_MODULE=''
# The tests wait for no other runner of this user.
export JEBENA_LEASE_DIR=${BATS_FILE_TMPDIR:-$BATS_RUN_TMPDIR}/leases

# A file whose tests all have some need calls this from its own setup: bats 1.8 cannot skip in setup_file.
enter_test_folder() {
  set -o pipefail
  cd "$BATS_TEST_TMPDIR" || return
}

setup() { enter_test_folder; }

need_shared() {
  [[ -d $FIXTURES ]] || skip "no ../shared folder, and JEBENA_SHARED names none"
}

# lacks_peer REASON: skips the test. .ci/run installs the peer, so in CI the test fails instead.
lacks_peer() {
  [[ ${CI:-} == true ]] || skip "$1"
  echo "With CI=true this test may not skip: $1" >&2
  return 1
}

# need_program PROGRAM PACKAGE: CI can have it only if this release of the system has the package.
need_program() {
  if command -v "$1" >/dev/null; then return; fi
  [[ $(LC_ALL=C apt-cache policy "$2" 2>/dev/null) == *'Candidate: '[0-9]* ]] || skip "$2 is not installed, and apt has none"
  lacks_peer "$2 is not installed"
}

need_kaldi() {
  [[ -x ${JEBENA_KALDI:-}/bin/copy-feats ]] || lacks_peer "JEBENA_KALDI names no Kaldi installation"
}

need_peers() {
  [[ -x ${JEBENA_PEERS:-}/bin/python ]] || lacks_peer "JEBENA_PEERS names no folder of tools/install_peers.sh"
}

is_sanitized() { grep -q __asan_init "$JEBENA_BIN/copy-feats"; }

# example PAGE LANGUAGE: the first block of code in that language.
example() { awk -v fence='```'"$2" '$0 == fence { on = 1; next } on && $0 == "```" { exit } on' "$ROOT/$1"; }

# kaldi PROGRAM ARG...: runs real Kaldi's program; the commands in its specifiers are Kaldi's too.
kaldi() {
  PATH=$JEBENA_KALDI/bin:$PATH "$JEBENA_KALDI/bin/$1" "${@:2}"
}

# both PROGRAM ARG...: runs ours and Kaldi's, with "@" in the arguments replaced by "ours" and "theirs".
both() {
  "${@//@/ours}"
  kaldi "${@//@/theirs}"
}

# near A B TOLERANCE: two numbers differ by no more than the tolerance.
near() {
  awk -v a="$1" -v b="$2" -v tolerance="$3" 'BEGIN {
    if (a ~ /^-?[0-9.]/ && b ~ /^-?[0-9.]/ && a - b <= tolerance && b - a <= tolerance) exit 0
    print "\"" a "\" and \"" b "\" differ by more than " tolerance; exit 1 }'
}

# texts_near FILE FILE TOLERANCE: the same words in both, and numbers within the tolerance.
texts_near() {
  paste <(tr -s ' \t' '\n' <"$1" | grep .) <(tr -s ' \t' '\n' <"$2" | grep .) | awk -F '\t' -v tolerance="$3" '
    function number(x) { return x ~ /^-?[0-9.]+(e[-+]?[0-9]+)?$/ }
    (number($1) && number($2)) ? ($1 - $2 > tolerance || $2 - $1 > tolerance) : $1 != $2 {
      print "word " NR ": " $1 " against " $2; bad = 1; exit }
    END { exit bad || NR == 0 }'
}
