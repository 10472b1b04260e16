#!/usr/bin/env bats
# The handwriting recipes, on a script of three letters.
# shellcheck disable=SC2030,SC2031  # Each test has its own $small.
load ../support/common

setup_file() { python3 "$ROOT/tests/support/lines.py" corpus "$BATS_FILE_TMPDIR/my línes"; }

setup() {
  enter_test_folder
  corpus="$BATS_FILE_TMPDIR/my línes"
  cat >small.xconfig <<'END'
input name=input dim=1
image-conv-layer name=conv dim=8 pool=4 height-pool=4 activation=relu batch-norm=true
mdlstm-layer name=scan dim=12 channel-dropout=0.05
height-sum-layer name=frames batch-norm=true
dense-layer name=labels dim=NLABEL
output name=output
END
  small=("$ROOT/egs/handwriting/run.sh" --corpus "$corpus" --nj 1 --network small.xconfig --height 0 --pad 4 --lm-order 3
    --trainer.batch-size 4 --trainer.warmup-updates 5 --trainer.learning-rate 0.03 --trainer.num-threads 1)
}

@test "lines of different heights are learned, and scored greedily and then with the n-gram" {
  run -0 "${small[@]}" --work work --trainer.epochs 20
  [[ $(grep -c '^Epoch [0-9]*: trained on 40 of 40' <<<"$output") == 20 ]]
  [[ $(awk '$1 == "%CER" { print $NF }' work/RESULTS | xargs -n 1 basename | xargs) == \
    'decode_greedy_dev decode_greedy_test decode_dev decode_test' ]]
  near "$(awk '$1 == "%CER" { rate = $2 } END { print rate }' work/RESULTS)" 0 10
  [[ $(eval "${lines[-1]% IMAGE} $(printf %q "$corpus/lines/test0.png")") == "$(sed -n "1s/.*\t//p" "$corpus/test.tsv")" ]]

  jebena export work/exp/mdlstm model
  cut -f 1 "$corpus/test.tsv" | env -C "$corpus" xargs jebena transcribe "$PWD/model" | cut -f 2 | sort >bundled
  cut -d ' ' -f 2- work/exp/mdlstm/decode_test/text | sed 's/ *$//' | sort | diff - bundled
  [[ $(jebena transcribe model "$corpus/lines/test0.png" --format json) == *'"unit":"pixels"'*'"start"'* ]]
  run -1 jebena transcribe model "$corpus/lines/test0.png" --format srt
}

@test "Ctrl-C in mid-epoch saves, says how to go on, and the model is that of an unbroken run" {
  small+=(--stop-stage 5 --trainer.epochs 12 --trainer.batch-size 1 --trainer.report-iters 1)
  "${small[@]}" --work whole
  # A job of its own gets the signal as a terminal's would.
  set -m
  "${small[@]}" --work broken >log 2>&1 3>&- &
  set +m
  until grep -qs 'updates: 50/' broken/exp/mdlstm/log/train.log; do sleep 0.02 && kill -0 $!; done
  kill -INT -- -$!
  if wait $!; then false; fi
  grep -q 'Saved .*give the same command again to go on' log
  [[ -f broken/exp/mdlstm/last.mdl && ! -f broken/exp/mdlstm/final.mdl ]]
  run -0 "${small[@]}" --work broken --trainer.num-threads 3
  [[ $output == *'Going on from'* ]]
  cmp {whole,broken}/exp/mdlstm/final.mdl
}

@test "no restart overwrites a saved model" {
  small+=(--work work --stop-stage 5 --trainer.model-prefix saved/net)
  sums() { find work/exp -type f \( -name 'net.*' -o -name 'final.mdl*' -o -name 'previous.mdl*' "$@" \) -exec md5sum {} + | cut -c 1-32 | sort -u; }
  for epochs in 1 2 3; do "${small[@]}" --trainer.epochs $epochs; done
  [[ -f work/exp/mdlstm/saved/net.003 && -f work/exp/mdlstm/previous.mdl.old-1 ]]
  sums -o -name last.mdl >before
  rm -r work/exp/mdlstm/checkpoints
  run -0 "${small[@]}" --trainer.epochs 3 --trainer.learning-rate 0.01
  [[ $output == *'saved/net.001 is now'* ]]
  "${small[@]}" --trainer.epochs 1 --seed 1
  [[ -z $(sums -o -name 'last.mdl*' | comm -13 - before) && $(wc -l <before) -ge 3 ]]
}

@test "the two networks that come with the recipe train" {
  for network in mdlstm blstm; do
    "$ROOT/egs/handwriting/run.sh" --corpus "$corpus" --work work --stop-stage 5 --trainer.max-updates 1 \
      --network "$ROOT/egs/handwriting/conf/$network.xconfig"
  done
  [[ -f work/exp/replaced/mdlstm.1/final.mdl && $(letter-info work/exp/mdlstm/final.mdl) == *lstm-layer* ]]
}

@test "lines that go from right to left are learned, and come out in reading order with their numbers" {
  python3 "$ROOT/tests/support/lines.py" hebrew hebrew
  "${small[@]}" --corpus hebrew --work work --trainer.epochs 20
  near "$(awk '$1 == "%CER" { rate = $2 } END { print rate }' work/RESULTS)" 0 10
  jebena export work/exp/mdlstm model
  jebena transcribe model hebrew/lines/train0.png --format json | python3 -c '
import json, sys
line = json.load(sys.stdin)
first, second = line["words"]
assert line["text"] == sys.argv[1] and second["start"] < second["end"] <= first["start"] < first["end"], line' \
    "$(sed -n '1s/.*\t//p' hebrew/train.tsv)"
}

@test "IAM's layout trains the full network with the options of its config" {
  mkdir -p iam/ascii
  echo '#--- lines.txt ---#' >iam/ascii/lines.txt
  for form in a01-000u a01-003 b02-013; do
    mkdir -p "iam/lines/${form%-*}/$form"
    for n in 0 1; do
      cp "$corpus/lines/train$n.png" "iam/lines/${form%-*}/$form/$form-0$n.png"
      echo "$form-0$n $( ((n == 0)) && echo ok || echo err) 154 19 408 746 1661 89 l|O" >>iam/ascii/lines.txt
    done
  done
  iam=("$ROOT/egs/iam/run.sh" --corpus iam --work work --nj 1)
  run -1 "${iam[@]}"
  [[ $output == *'trainset.txt is missing'* ]]
  echo a01-000u >iam/trainset.txt
  echo a01-003-01 >iam/validationset1.txt
  printf 'b02-013-00\r\nb02-013-01\r\n' >iam/testset.txt
  sed 's/"25"/"2"/' "$ROOT/egs/iam/conf/mdlstm.json" >config
  run -0 "${iam[@]}" --network config --pad 20 --trainer.epochs 2
  [[ $output == *'Training 26'?????' parameters on 2 utterances'* && $output == *'From epoch 2 on, the rate is 0.0003'* ]]
  [[ $(<work/data/test/text) == $'b02-013-00 l O\nb02-013-01 l O' && -f work/exp/mdlstm/models/mdlstm.002 ]]
  grep -q '^%WER .* / 4, .*decode_test$' work/RESULTS
  run -1 "${iam[@]}" --pad 5
  [[ $output == *'pixels high and the network needs 54'* ]]
}
