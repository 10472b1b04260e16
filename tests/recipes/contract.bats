#!/usr/bin/env bats
# The recipe contract: utils/stages.sh on a recipe of three tiny stages, and the real recipes' first stages.
load ../support/common

tiny_recipe() {
  mkdir recipe corpus
  echo one >corpus/text
  echo cmd=run.pl >recipe/cmd.sh
  cat >recipe/run.sh <<'END'
set -euo pipefail
. common.sh
usage=Tiny
. stages.sh
prepare() { mkdir -p data && head -n 1 "$1" >data/text; }
train() {
  mkdir -p exp/net
  echo started >>exp/net/tries
  [[ ! -e $corpus/fail ]]
  echo "$(<data/text) $1" >exp/net/final.mdl
}
decode() {
  mkdir -p exp/net/decode/scoring_kaldi
  echo '%WER 5.00 [ 1 / 20, 0 ins, 0 del, 1 sub ] wer_9_0.0' >exp/net/decode/scoring_kaldi/best_wer
  echo '%WER 10.00 [ 2 / 20, 0 ins, 0 del, 2 sub ] wer_10_0.0' >exp/net/decode/scoring_kaldi/default_wer
}
run_stage 1 data --in "$corpus/text" --out data/text -- prepare "$corpus/text"
run_stage 2 training --in data --model exp/net -- train "$seed"
run_stage 3 decoding --in exp/net --decode exp/net/decode -- decode
finish_recipe
END
}

tiny() { bash recipe/run.sh --corpus corpus --work 'my wörk' "$@"; }

# stages_run OPTION...: the numbers of the stages that did their work.
stages_run() { tiny "$@" | sed -n '/up to date/d; s/^== Stage \([0-9]*\).*/\1/p' | xargs; }

@test "a recipe ends with its scores" {
  tiny_recipe
  run -0 tiny
  [[ $(<'my wörk/RESULTS') == '# '*$'tuned on the scored set.\n''%WER 5.00 [ 1 / 20, 0 ins, 0 del, 1 sub ] exp/net/decode' ]]
  [[ $output == *'10.00% for exp/net/decode'*'tuned on'* && ${lines[-1]} == "$(tail -n 1 'my wörk/RESULTS')" ]]
}

@test "a decoding of letters adds its character error rate" {
  tiny_recipe
  sed -i '/default_wer/ s/%WER\(.*\)default_wer/%CER\1best_cer/' recipe/run.sh
  run -0 tiny
  [[ $(cut -d ' ' -f 1,2,14 'my wörk/RESULTS') == $'%CER 10.00 exp/net/decode\n%WER 5.00 exp/net/decode' ]]
  [[ $output != *'tuned on'* ]]
}

@test "only stages whose inputs, options or outputs changed are redone" {
  tiny_recipe
  [[ $(stages_run --stop-stage 2) == '1 2' && $(stages_run) == 3 && $(stages_run --nj 7) == '' ]]
  jebena report 'my wörk/exp/net'
  echo 'a line that is not used' >>corpus/text
  [[ $(stages_run) == 1 ]]
  echo two >corpus/text
  [[ $(stages_run) == '1 2 3' && $(stages_run --seed=4) == '2 3' ]]
  rm 'my wörk/exp/net/decode/scoring_kaldi/best_wer'
  [[ $(stages_run --seed=4) == 3 && $(stages_run --seed=4 --stage=2) == '2 3' ]]
  [[ $(cat 'my wörk'/exp/replaced/net.{1,2,3}/final.mdl | xargs) == 'one 0 two 0 two 4' ]]
}

@test "a failed stage is named, and finds its folder again" {
  tiny_recipe
  touch corpus/fail
  run -1 tiny
  [[ $output == *'stage 2 did not finish'* && ! -e 'my wörk/RESULTS' ]]
  rm corpus/fail
  [[ $(stages_run) == '2 3' && $(wc -l <'my wörk/exp/net/tries') == 2 ]]
}

@test "an edit, and a training that did not finish, are moved aside" {
  tiny_recipe
  touch corpus/fail
  run -1 tiny
  rm corpus/fail
  echo mine >'my wörk/data/text'
  run -0 tiny --seed 1
  [[ $output == *'now in exp/replaced/stage-1.1: data/text'*'now in exp/replaced/net.1'* ]]
  [[ $(cat 'my wörk'/exp/replaced/{stage-1.1/data/text,net.1/tries} | xargs) == 'mine started' ]]
  # A file beside a stage's own is no reason to redo it.
  touch 'my wörk/exp/net/decode/notes'
  [[ $(stages_run --seed 1) == '' ]]
}

@test "stages that an earlier release recorded stand, and are named" {
  tiny_recipe
  tiny --stop-stage 1
  (
    cd 'my wörk'
    echo "$(cut -d ' ' -f 1 exp/.stages/1) $(sha256sum data/text | sha256sum | cut -d ' ' -f 1)" >record
    mv record exp/.stages/1 && rm exp/.stages/{ledger,home} report.html
  )
  [[ $(tiny) == '== Stage 1: data, by an earlier release;'*'(up to date)'$'\n''== Stage 2: training'$'\n'* ]]
  tiny --stage 1 --stop-stage 1
  [[ $(tiny) != *earlier* && ! -e 'my wörk/exp/replaced' ]]
}

@test "a file system without locks still has one run at a time" {
  tiny_recipe
  mkdir bin && printf '#!/bin/sh\necho Function not implemented >&2; exit 65\n' >bin/flock && chmod +x bin/flock
  PATH=$PWD/bin:$PATH
  mkfifo started go
  sed -i "s|^  mkdir -p exp/net$|&; echo >$PWD/started; cat $PWD/go|" recipe/run.sh
  tiny >first 3>&- &
  cat started
  run -1 tiny
  echo >go
  wait $!
  [[ $output == *'another run'* && $(stages_run) == '' ]]
}

@test "impossible requests are refused" {
  tiny_recipe
  for bad in '--stage l' '--stage 4' '--stage 2' '--stage 3 --stop-stage 2' '--nj 0' '--cmd nothing.pl' '--work JOBS/a' extra; do
    read -ra words <<<"$bad"
    run -1 tiny "${words[@]}"
  done
  echo "$$ on $HOSTNAME" >'my wörk/exp/.stages/lock'
  run -1 flock 'my wörk/exp/.stages/lock' bash recipe/run.sh --corpus corpus --work 'my wörk'
  [[ $output == *'another run'* ]]
}

@test "both recipes list their stages from any folder, with the training at 15" {
  for name in an4 prompts; do
    run -0 "$ROOT/egs/$name/run.sh" --list-stages --work work
    [[ ${lines[15]} == '15  training the network' && ! -e work ]]
    run -0 "$ROOT/egs/$name/run.sh" --help
    [[ $output == *--stop-stage* ]]
  done
}

@test "AN4 is unpacked from its archive, and --dev holds out whole speakers" {
  mkdir -p an4-main/{etc,wav/clips}
  sox -r 16000 -n -b 16 yes.wav synth 0.2 sine 300 vol 0.5
  for part in train test; do
    for name in an{1..20}-"$part"{1..10}-b; do
      echo "clips/$name" >>"an4-main/etc/an4_$part.fileids"
      echo "<s> YES </s> ($name)" >>"an4-main/etc/an4_$part.transcription"
      ln yes.wav "an4-main/wav/clips/$name.wav"
    done
  done
  tar -czf an4.tar.gz an4-main
  run -1 "$ROOT/egs/an4/run.sh" --work work --url "file://$PWD/absent.tar.gz"
  [[ $output == *--corpus* && ! -e work/downloads/an4 ]]
  "$ROOT/egs/an4/run.sh" --work work --url "file://$PWD/an4.tar.gz" --dev true --stop-stage 1
  [[ $(cat work/data/{train,dev}/text | sort -u | wc -l) == 200 ]]
  [[ $(cat work/data/{train,dev}/spk2utt | wc -l) == 10 && $(grep -c test work/data/dev/text) == 0 ]]
}
