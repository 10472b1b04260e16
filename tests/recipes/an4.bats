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

@test "the recipe runs to a score only once, and to the same model with other jobs and slots, through SIGKILLs" {
  need_shared
  small_corpus 'an4 é'
  recipe=("$ROOT/egs/an4/run.sh" --corpus 'an4 é' --trainer.num-epochs 1 --trainer.frames-per-iter=20000
    --trainer.optimization.num-jobs-initial 3 --trainer.optimization.num-jobs-final 4)
  model=exp/chain/tdnnf/final.mdl
  run -0 "${recipe[@]}" --work 'my wörk' --nj 3 --dry-run
  [[ $output == *'at the peak'* && ! -e "my wörk/$model" ]]
  "${recipe[@]}" --work 'my wörk' --nj 3
  [[ $(tail -n 1 'my wörk/RESULTS') =~ ^%WER\ [0-9.]+\ \[.*\]\ exp/chain/tdnnf/decode_test$ ]]
  [[ $("${recipe[@]}" --work 'my wörk' --nj 2 --max-memory 1G | grep -c 'up to date') == 17 ]]

  "$ROOT/tests/recipes/kill_repeatedly.sh" --kills 8 --wait 2000 -- \
    "${recipe[@]}" --work killed --nj 1 --cmd 'run.pl --max-jobs-run 1'
  cmp {killed,'my wörk'}/$model

  "${recipe[@]}" --work 'my wörk' --stage 15
  cmp "my wörk/$model" 'my wörk/exp/replaced/tdnnf.1/final.mdl'
}
