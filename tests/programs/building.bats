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
