#!/usr/bin/env bats
# egs/finetune, from tiny random models, on tones.
load ../support/common
load ../support/tones

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  tone_corpus "$PWD/abc"
  for kind in whisper wav2vec2; do python3 "$ROOT/tests/support/toy_pretrained.py" $kind $kind; done
}

setup() {
  enter_test_folder
  TOY=$BATS_FILE_TMPDIR
  export HF_HUB_OFFLINE=1 HF_HOME=$PWD/home
}

finetune() { "$ROOT/egs/finetune/run.sh" --nj 1 --corpus "$TOY/abc/train.csv" --test "$TOY/abc/test.csv" --work work "$@"; }

# loss_of first|last: of an epoch.
loss_of() { sed -n 's/^Epoch .* with loss \([0-9.]*\).*/\1/p' work/exp/finetune/log/history.log | sed -n "$([[ $1 == first ]] && echo 1p || echo \$p)"; }
loss_falls() { awk -v first="$(loss_of first)" -v last="$(loss_of last)" 'BEGIN { exit !(last > 0 && last < 0.8 * first) }'; }

@test "Whisper's own decoder learns the text as it is written, and the bundle gives what was scored" {
  sed '2,$s/$/./' "$TOY/abc/train.csv" | sed "2,\$s,^\([^/]\),$TOY/abc/\1," >written.csv
  local options=(--corpus written.csv --pretrained "$TOY/whisper" --language nl --trainer.learning-rate 0.01 --trainer.batch-size 2 --trainer.epochs 40)
  run -0 finetune "${options[@]}"
  [[ $output == *"Whisper's own decoder, for the language nl"* && $output == *'untouched, and is'* ]]
  loss_falls
  grep -q '\.$' work/data/train_written/text work/exp/finetune/decode_test/text_written
  read -r id file < work/data/test/wav.scp
  [[ "$id $(jebena transcribe work/exp/bundle "$file")" == "$(head -n 1 work/exp/finetune/decode_test/text_written | xargs)" ]]
  run -0 finetune "${options[@]}"
  [[ $(grep -c 'up to date' <<<"$output") == 9 ]]

  jebena export --format huggingface work/exp/finetune exported
  jebena import --language nl exported again
  cmp again/am/model.safetensors work/exp/finetune/bundle/am/model.safetensors
}

@test "a training that does harm is not handed over" {
  finetune --pretrained "$TOY/whisper" --head ctc --trainer.learning-rate 0.02 --trainer.batch-size 2 --stop-stage 8
  loss_falls
  grep -qx 'kind letters' work/exp/bundle/MANIFEST
  sed -i 's/^%WER [0-9.]*/%WER -1/' work/exp/untouched/decode_tune/scoring_kaldi/best_wer
  run -0 finetune --pretrained "$TOY/whisper" --head ctc --trainer.learning-rate 0.02 --trainer.batch-size 2 --stage 8
  [[ $output == *'training did not help'* ]]
  cmp work/exp/{untouched/,}bundle/MANIFEST
}

@test "wav2vec2 gets new letters, with more text for the n-grams, in two jobs" {
  echo 'Ab, ba! A cab.' >more.txt
  run -0 finetune --pretrained "$TOY/wav2vec2" --lm-text more.txt --trainer.learning-rate 0.01 --trainer.batch-size 4 --trainer.epochs 10 --trainer.num-jobs 2
  [[ $output == *'new one of letters'* ]]
  loss_falls
  grep -q '^%WER' work/RESULTS
  run -1 finetune --pretrained "$TOY/wav2vec2" --head whisper
  [[ $output == *'needs a Whisper model'* ]]
}

@test "LoRA starts as the untouched model, learns, and is merged on export" {
  import-data-dir "$TOY/abc/train.csv" data
  # loss_of_model FOLDER OPTION...: on the data, before any update counts.
  loss_of_model() {
    letter-init --pretrained="$1" --head=whisper --language=en "${@:2}" 0.mdl && rm -rf look
    letter-train --precision=fp32 --learning-rate=0 --max-updates=1 0.mdl data data look 2>&1 | sed -n 's/.*best model.*dev loss \([0-9.]*\).*/\1/p'
  }
  untouched=$(loss_of_model "$TOY/whisper")
  near "$(loss_of_model "$TOY/whisper" --lora=2)" "$untouched" 1e-3
  trained=$(letter-train --precision=fp32 --learning-rate=0.01 --batch-size=8 --epochs=100 0.mdl data data exp 2>&1 | sed -n 's/.*best model.*dev loss \([0-9.]*\).*/\1/p')
  awk -v a="$trained" -v b="$untouched" 'BEGIN { exit !(a < b - 0.5) }'
  jebena export --format huggingface exp merged
  near "$(loss_of_model merged)" "$trained" 1e-3
  finetune --pretrained "$TOY/wav2vec2" --lora 2 --trainer.epochs 2
}

@test "a language that Whisper lacks gets CTC" {
  run -0 finetune --pretrained "$TOY/whisper" --language tw --dry-run
  [[ $output == *'new one of letters'* && $output == *'Plan: memory'* ]]
}

@test "Whisper trains to the same bytes on other threads and after a stop, and frozen blocks keep theirs" {
  import-data-dir "$TOY/abc/train.csv" data
  letter-init --pretrained="$TOY/whisper" --head=whisper --language=en --freeze=0 0.mdl
  letter-train --num-threads=1 --batch-size=5 --max-updates=6 0.mdl data '' one
  letter-train --num-threads=2 --batch-size=5 --max-updates=2 0.mdl data '' two
  letter-train --num-threads=2 --batch-size=5 --max-updates=6 0.mdl data '' two
  cmp {one,two}/final.mdl
  jebena export --format huggingface one tuned
  layer() { compute-encoder-feats --layer="$1" "$2" scp:data/wav.scp ark:- | cksum; }
  [[ $(layer 0 tuned) == "$(layer 0 "$TOY/whisper")" && $(layer 1 tuned) != "$(layer 1 "$TOY/whisper")" ]]
  run -1 letter-compute one/final.mdl data ark:scores
  [[ $output == *"Whisper's decoder"* ]]
}

@test "frozen layers run once, into a cache that changes no result and follows their weights" {
  import-data-dir "$TOY/abc/train.csv" data
  letter-alphabet data alphabet.txt
  train() { letter-train --batch-size=4 --epochs=2 "${@:3}" "$1" data '' "$2"; }
  for kind in whisper wav2vec2; do
    letter-init --pretrained="$TOY/$kind" --alphabet=alphabet.txt --freeze=0 $kind.mdl
    train $kind.mdl $kind-none
    for run in cold warm; do
      train $kind.mdl $kind-$run --feature-cache=cache 2>log
      grep -q 'frozen layers run once' log
      cmp $kind-{none,$run}/final.mdl
    done
    # An augmentation, even one that never happens, keeps the network whole.
    train $kind.mdl $kind-whole --augment='time_mask[p=0]' 2>whole.log
    last_loss() { sed -n 's/.*Epoch 2.* with loss \([0-9.]*\).*/\1/p' "$1"; }
    near "$(last_loss log)" "$(last_loss whole.log)" 1e-2
  done
  letter-init --pretrained="$TOY/whisper" --alphabet=alphabet.txt --freeze=1 deeper.mdl
  train deeper.mdl deeper-none
  train deeper.mdl deeper-cached --feature-cache=cache
  cmp deeper-{none,cached}/final.mdl
  letter-init --pretrained="$TOY/whisper" --alphabet=alphabet.txt --freeze=0 --mask-share=0.3 masked.mdl
  train masked.mdl masked --feature-cache=cache 2>masked.log
  train whisper.mdl plain 2>plain.log
  [[ $(last_loss masked.log) != "$(last_loss plain.log)" ]]
}
