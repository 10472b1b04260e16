# The whole default AN4 recipe, against Kaldi's.
# shellcheck shell=bash disable=SC2154

bench_an4() {
  # Kaldi's recipe took this many CPU seconds on a machine where its one pass of the TDNN-F took that many.
  local kaldi_recipe=1582 kaldi_pass=73.1 seed scaled
  need_shared corpora/an4
  start_chain tdnnf
  train_chain pass.kaldi 1 "$kaldi/bin"
  scaled=$(calculate "$kaldi_recipe * $(median pass.kaldi 1) / $kaldi_pass" 1)
  heading "The AN4 recipe" "CPU s" "wall s" "peak MB" WER
  printf '  %-32s %10s\n' "Kaldi, scaled by a pass of $(median pass.kaldi 1) s" "$scaled"
  for seed in 0 1 2; do
    rm -rf an4.$seed
    measure an4 "$JEBENA_ROOT/egs/an4/run.sh" --corpus "$shared/corpora/an4" --work an4.$seed --seed $seed
    also an4 "$(awk '/exp\/chain/ { print $2 }' an4.$seed/RESULTS)"
    tail -n 1 an4.runs >seed.runs
    show seed "Jebena, seed $seed" 1:1 2:1 3:0 4:2
  done
  target "an4: times as fast as Kaldi" "$(calculate "$scaled / $(median an4 1)")" ">= $(by_cpu 6 5)"
  target "an4: median WER" "$(median an4 4)" "<= 5.7"
}
