#!/usr/bin/env bats
# Every stage of the AN4 recipe, on a few of its utterances and with a very short training.
load ../support/common

small_corpus() {
  local whole=$SHARED/corpora/an4 part
  mkdir -p "$1/wav"
  cp -r --no-preserve=mode "$whole/etc" "$1"
  for part in train test; do
    awk 'NR % 16 == 0' "$whole/etc/an4_$part.fileids" >"$1/etc/an4_$part.fileids"
    sed 's/$/.wav/' "$1/etc/an4_$part.fileids" | tar -cf - -C "$whole/wav" -T - | tar -xf - -C "$1/wav"
  done
}

recipe() {
  "$ROOT/egs/an4/run.sh" --corpus 'an4 é' --train-opts '--trainer.num-epochs 0.7 --trainer.frames-per-iter 20000' "$@"
}

@test "the recipe runs to a score, to the same model with any --nj, and only once" {
  need_shared
  small_corpus 'an4 é'
  recipe --work 'my wörk' --nj 3
  model=exp/chain/tdnnf/final.mdl
  [[ $(tail -n 1 'my wörk/RESULTS') =~ ^%WER\ [0-9.]+\ \[.*\]\ exp/chain/tdnnf/decode_test$ ]]
  [[ $(recipe --work 'my wörk' --nj 2 | grep -c 'up to date') == 17 ]]

  recipe --work 'my wörk' --nj 1 --stage 1
  cmp "my wörk/$model" 'my wörk/exp/replaced/tdnnf.1/final.mdl'
}
