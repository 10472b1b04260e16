#!/usr/bin/env bats
# utils/download.sh, against a server that breaks off.
load ../support/common
load ../support/http_server

setup() {
  enter_test_folder
  start_server
  seq 3000 >site/file
  fetch=(download.sh --tries 1 --md5 "$(md5sum <site/file | cut -d ' ' -f 1)" "$URL/file" 'my föld/file')
}

teardown() { stop_server; }

@test "a download goes on from where it broke off, within a run and in the next" {
  echo 4000 >site/cut
  echo 8000 >site/down
  run -1 "${fetch[@]}"
  [[ $output == *'goes on from the 8000 bytes'* && ! -e 'my föld/file' ]]
  rm site/down
  "${fetch[@]}"
  "${fetch[@]}"
  cmp site/file 'my föld/file'
  [[ $(cut -d ' ' -f 2 site/requests.log | xargs) == '0 4000 8000 8000 12000' ]]
}

@test "a server that cannot resume is asked from the start" {
  mkdir 'my föld'
  head -c 100 site/file >'my föld/file.part'
  touch site/no-ranges
  "${fetch[@]}"
  cmp site/file 'my föld/file'
}

@test "wrong bytes never get the file's name" {
  echo more >>site/file
  run -1 "${fetch[@]}"
  [[ $output == *'MD5 sum'* && -z $(ls 'my föld') ]]
  echo mine >'my föld/file'
  run -1 "${fetch[@]}"
  [[ $output == *'remove the file'* && $(<'my föld/file') == mine ]]
}

@test "a file that the server lacks is an error" {
  rm site/file
  run -1 "${fetch[@]}"
  [[ $output == *404* && ! -e 'my föld/file' ]]
}
