#!/usr/bin/env bats
# The demo recipe, shortened and on two minutes of tones, with one emulated GPU of 300 MB.
# shellcheck disable=SC2030,SC2031
load ../support/common
load ../support/toy_librispeech

toy_prompts() {
  local audio=$1/usr/share/asterisk/sounds/en_US_f_Allison clip name
  local text=$1/usr/share/doc/asterisk-core-sounds-en words=$1/usr/share/pocketsphinx/model/en-us
  make_toy_librispeech train test
  mkdir -p "$audio" "$text" "$words"
  for clip in LibriSpeech/*/*/*/*.{flac,ogg}; do
    name=${clip##*/}
    sox "$clip" -r 8000 "$audio/${name%.*}.wav"
  done
  sed 's/ /: /' LibriSpeech/*/*/*/*.trans.txt | gzip >"$text/core-sounds-en.txt.gz"
  cp lexicon.txt "$words/cmudict-en-us.dict"
}

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  toy_prompts corpus
  "$ROOT/egs/prompts/run.sh" --corpus corpus --work work --nj 2 --stop-stage 14
}

@test "three jobs an iteration take turns on the GPU, and their model decodes on it" {
  cd "$BATS_FILE_TMPDIR"
  # A second process on the GPU would be refused, and with --use-gpu true would fail.
  export JEBENA_GPUS=0 JEBENA_GPU_MODULE=$JEBENA_BIN/../lib/libemulated_gpu.so JEBENA_EMULATOR="memory=300M lock=$PWD/gpu"
  # The emulator is slow at the tensor cores, which other tests cover.
  export JEBENA_GPU_MATH=fp32
  run -0 "$ROOT/egs/prompts/run.sh" --corpus corpus --work work --nj 2 --use-gpu true --trainer.num-epochs 0.15 \
    --trainer.frames-per-iter 3000 --trainer.num-chunk-per-minibatch 8 --trainer.optimization.num-jobs-final 3
  echo "$output"
  [[ $output =~ memory:.*on\ the\ GPU\ and.*on\ the\ host && $output =~ iteration\ 2\ of\ [0-9]+:\ jobs\ 3 ]]
  cd work/exp/chain/tdnnf
  for log in log/{train.{0,1}.{1,2,3},combine}.log decode_test/log/decode.1.log; do
    grep 'Running on GPU 0 (Emulator.* 300 MB free' "$log"
  done
  grep 'as the job before did' log/train.1.2.log
  first=$(nnet3-select-jobs log/train.0.1.log) last=$(nnet3-select-jobs log/compute_prob_train.final.log)
  awk "BEGIN { exit ${last%% *} < ${first%% *} + 0.05 }"

  cd ../../..
  read -r _ rate _ < <(tail -n 1 RESULTS)
  near "$rate" 0 20
  "$ROOT/steps/nnet3/decode.sh" --nj 1 exp/chain/tdnnf/graph data/test_hires exp/chain/tdnnf/decode_on_cpu
  cmp exp/chain/tdnnf/decode_{test,on_cpu}/scoring_kaldi/best.txt
}

# same_with_workers OPTION...: the first worker is killed within a job.
same_with_workers() {
  local recipe=("$ROOT/egs/prompts/run.sh" --corpus corpus --work work --nj 2 --stage 15 --stop-stage 15 --trainer.num-epochs 0.06
    --trainer.frames-per-iter 1000 --trainer.num-chunk-per-minibatch 2 --trainer.optimization.num-jobs-{initial,final}"=2" "$@")
  local dir=work/exp/chain/tdnnf
  cd "$BATS_FILE_TMPDIR" && rm -rf alone own killed
  run -0 "${recipe[@]}" --trainer.workers false
  cp -r $dir alone
  run -1 grep -r 'job before did' alone/log

  # A job's pipe is a child of its worker.
  mkdir own
  cat >own/nnet3-chain-shuffle-egs <<END
#!/bin/bash
if mkdir "$PWD/killed" 2>/dev/null; then
  id=\$\$
  until [[ \$(</proc/\$id/comm) == nnet3-chain-wor* ]]; do id=\$(ps -o ppid= -p \$id | xargs) && ((id > 1)) || break; done
  if ((id > 1)); then kill -KILL \$id; else rmdir "$PWD/killed"; fi
fi
exec "$JEBENA_BIN/nnet3-chain-shuffle-egs" "\$@"
END
  chmod +x own/*
  ln -s "$JEBENA_BIN"/* own 2>/dev/null || true
  JEBENA_BIN=$PWD/own run -0 "${recipe[@]}" --trainer.workers true
  grep 'The worker has died' $dir/log/train.0.*.log
  grep 'as the job before did' $dir/log/train.*.log
  cmp {alone,$dir}/final.mdl
}

@test "on the CPU, a worker's model has the bytes of separate jobs', though it is killed" {
  same_with_workers --use-gpu false
}

@test "and so it has on the GPU, with graphs" {
  export JEBENA_GPUS=0 JEBENA_GPU_MODULE=$JEBENA_BIN/../lib/libemulated_gpu.so JEBENA_EMULATOR="memory=900M lock=$PWD/gpu"
  # The emulator is slow at the tensor cores, which other tests cover.
  export JEBENA_GPU_MATH=fp32
  same_with_workers --use-gpu true
}
