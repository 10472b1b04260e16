#!/usr/bin/env bats
# The build's choices on systems other than this one.
load ../support/common

@test "nvcc gets the first compiler that it takes, or none" {
  mkdir bin
  for name in g++ g++-15 g++-14 g++-13; do ln -s /bin/true "bin/$name"; done
  # shellcheck disable=SC2016
  printf '#!/bin/bash\n[[ $3 == *"$TAKES" ]]\n' >nvcc && chmod +x nvcc
  cat >choose.cmake <<END
include("$ROOT/cmake/nvcc_host.cmake")
jebena_find_nvcc_host("$PWD/nvcc" chosen)
message("<\${chosen}>")
END
  chosen() { env PATH="$PWD/bin:$PATH" TAKES="$1" cmake -P choose.cmake 2>&1; }
  [[ $(chosen -13) == "<$PWD/bin/g++-13>" && $(chosen none) == '<>' ]]
}

@test "a package that the release lacks is left out only if it is optional" {
  command -v dpkg-query >/dev/null || skip "this is not Debian or Ubuntu"
  mkdir bin
  printf '#!/bin/sh\n' | tee bin/apt-cache >bin/dpkg-query
  # shellcheck disable=SC2016
  printf '#!/bin/sh\necho "$*" >>"%s"\n' "$PWD/asked" >bin/apt-get
  printf '#!/bin/sh\nexec "$@"\n' >bin/sudo
  chmod +x bin/*
  PATH=$PWD/bin:$PATH "$ROOT/tools/install_packages.sh" test
  [[ $(<asked) == *' bats '* && $(<asked) != *sctk* ]]
}

@test "the skips of Bats, GoogleTest and CMake's own tests are counted by reason" {
  printf '%s\n' 'ok 1 one' 'ok 2 two # skip no peer' 'ok 3 three # skip' '/src/a_test.cc:12: Skipped' 'no peer' \
    '[  SKIPPED ] 1 test.' 'Command: "cmake" "-E" "echo" "Skipped: no module"' 'Skipped: no module' >log
  run -0 "$ROOT/tools/count_skips.sh" log
  [[ $output == $'4 tests skipped:\n    2  no peer\n    1  no module\n    1  no reason was given' ]]
  [[ $("$ROOT/tools/count_skips.sh" <(head -n 1 log)) == 'No test skipped.' ]]
}

@test "in CI a missing peer fails a test, but what CI cannot have still skips it" {
  mkdir bin
  # shellcheck disable=SC2016
  printf '#!/bin/sh\n[ "$2" != known ] || echo "Candidate: 1.0"\n' >bin/apt-cache && chmod +x bin/apt-cache
  echo "load '$ROOT/tests/support/common'" >needs.bats
  for need in need_kaldi need_peers 'need_program absent known' 'need_program absent unknown' need_shared 'need_program sh dash'; do
    echo "@test '$need' { $need; }" >>needs.bats
  done
  outcomes() {
    env -i PATH="$PWD/bin:${PATH//"$BATS_LIBEXEC:"/}" JEBENA_SHARED=none CI="$1" bats --tap needs.bats |
      awk '/^not ok/ { print "fail" } /^ok/ { print / # skip / ? "skip" : "pass" }' | xargs || true
  }
  [[ $(outcomes '') == 'skip skip skip skip skip pass' && $(outcomes true) == 'fail fail fail skip skip pass' ]]
}
