#!/usr/bin/env bats
# The launcher, an installation that has been moved, and the build's own rules.
load ../support/common

# Installs, and then moves the prefix.
install_and_move() {
  cmake --install "$JEBENA_BIN/.." --prefix "$PWD/first" >/dev/null
  mv first 'my prefix'
}

@test "it runs programs and scripts, with their status" {
  [[ $(echo 'a [ 1 2 ]' | jebena feat-to-dim ark:- -) == 2 ]]
  run -1 jebena feat-to-dim ark:absent -
  run -0 jebena steps/make_mfcc.sh --help
  [[ $output == 'Usage: make_mfcc.sh'* && $(jebena path) -ef $JEBENA_BIN ]]
}

@test "it lists every program, and suggests near names" {
  jebena list | sed -n 's/^  //p' | tr ' ' '\n' | sort >listed
  (cd "$ROOT/bin" && basename -s .cc -- */*.cc) | sort | diff - listed
  [[ $(jebena list lm) == *'arpa2fst  '*'into an FST.'* ]]
  run -1 jebena copy-faets
  [[ $output == *'nearest: copy-feats'* ]]
  run -1 jebena latgen
  [[ $output == *nnet3-latgen-faster* ]]
  run -1 jebena qqqq
  [[ $output == *'jebena list'* ]]
}

@test "bash completes names, recipes and options" {
  . "$ROOT/utils/completion.bash"
  completed() { COMP_WORDS=(jebena "$@") COMP_CWORD=$# && _jebena && echo "${COMPREPLY[*]}"; }
  [[ $(completed nnet3-am-i) == 'nnet3-am-info nnet3-am-init' && $(completed new an) == an4 ]]
  [[ $(completed copy-feats --compressi) == --compression-method= && $(completed copy-feats '') == '' ]]
}

@test "a moved installation has only the launcher in bin, and its recipes follow it" {
  install_and_move
  [[ $(ls 'my prefix/bin') == jebena ]]
  clean=(env -i "PATH=$PWD/my prefix/bin:/usr/bin:/bin" "HOME=$PWD")
  [[ $("${clean[@]}" ldd 'my prefix/libexec/jebena/bin/copy-feats' | grep libjebena_base) == *"$PWD/my prefix/"* ]]
  "${clean[@]}" jebena new demo 'my demo'
  run -1 "${clean[@]}" jebena new an4 'my demo'
  [[ $output == *'not empty'* && ! -e 'my demo/RESULTS' ]]
  [[ $("${clean[@]}" 'my demo/run.sh' --list-stages) == *'15  training the network'* ]]
  mv 'my prefix' again
  [[ $(env -i "PATH=$PWD/again/bin:/usr/bin:/bin" bash -c '. my\ demo/path.sh && type -p copy-feats') == "$PWD/again/"* ]]
}

@test "the manual's programs build against an installation" {
  install_and_move
  example docs/api.md cmake >CMakeLists.txt
  example docs/api.md cpp >listen.cc
  example docs/contributing/extending.md cpp >count-frames.cc
  printf '#include "%s"\n' decoder/{align_words,bayes_risk}.h letter_search/letter_decoder.h >named.cc
  printf '%s\n' 'add_executable(count-frames count-frames.cc named.cc)' \
    'target_link_libraries(count-frames Jebena::table)' >>CMakeLists.txt
  if is_sanitized; then export CXXFLAGS=-fsanitize=address,undefined; fi
  cmake -B build -G Ninja "-DCMAKE_PREFIX_PATH=$PWD/my prefix" && cmake --build build
  [[ $(printf 'a [ 1\n2\n3 ]\nb [ 1 ]\n' | build/count-frames --min-frames=2 ark:-) == 3 ]]
  [[ ! -e 'my prefix/include/jebena/train' ]]
}

@test "the build refuses a library that uses a higher one, or includes one that it does not use" {
  mkdir -p src/{base,matrix,table}
  cp -r "$ROOT/cmake" .
  cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.22)
project(Layers CXX)
add_library(fmt::fmt INTERFACE IMPORTED)
include(cmake/layers.cmake)
include(cmake/targets.cmake)
jebena_add_folders(src)
END
  touch src/{base,matrix,table}/a.{h,cc}
  echo 'jebena_library(base)' >src/base/CMakeLists.txt
  echo 'jebena_library(matrix USES base)' >src/matrix/CMakeLists.txt
  echo 'jebena_library(table USES matrix)' >src/table/CMakeLists.txt
  echo '#include "base/a.h"' >src/table/a.h
  cmake -B build -G Ninja && cmake --build build --target jebena_table
  echo '#include "table/a.h"' >src/matrix/a.h
  run ! cmake --build build --target jebena_table
  [[ $(xargs <<<"$output") == *'does not use table'* ]]
  echo 'jebena_library(matrix USES table)' >src/matrix/CMakeLists.txt
  run ! cmake -B build
  [[ $output == *'matrix cannot use table'* ]]
}
