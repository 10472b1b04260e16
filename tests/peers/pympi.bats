#!/usr/bin/env bats
# Files that pympi-ling writes. "make test-peers" installs it and runs this; CI does not.
load ../support/common

@test "we read pympi's ELAN file, and its TextGrids in each form and encoding" {
  mkdir written
  "$JEBENA_PEERS/bin/python" "$BATS_TEST_DIRNAME/with_pympi.py" written
  for file in written/*; do
    rm -rf corpus && mkdir corpus && touch corpus/talk.wav && cp "$file" "corpus/talk.${file##*.}"
    import-data-dir corpus data
    [[ $(cut -d ' ' -f 2- data/{text,segments,utt2spk} | paste -s -d '|') == \
      'she said "no" & left|ɛyɛ 你好|talk 0.5 2.25|talk 2 3|Zoë|Bo' ]]
  done
}
