#!/usr/bin/env bats
# egs/custom's start, on made-up speech with the faults of real recordings. Only the GMMs are trained.
load ../support/common
load ../support/toy_librispeech

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  make_toy_librispeech unused test
  for reader in 6 7 8 9; do toy_chapter train $reader 30 flac; done
  sox -R -r 16000 -n -b 16 quiet.wav synth 2 brownnoise vol 0.004
}

# changed_lists COMMAND...: train.csv and test.csv, of what the command makes of each clip.
changed_lists() {
  local set file id
  for set in train test; do
    for file in "$BATS_FILE_TMPDIR/LibriSpeech/$set"/*/*/*.flac; do
      id=$(basename "$file" .flac)
      "$@" "$file" "$id.wav"
      echo "$id.wav,${id%%-*},$(grep -h "^$id " "${file%/*}"/*.txt | cut -d ' ' -f 2-)"
    done | sed '1i file,speaker,text' >$set.csv
  done
}

# move_texts AWK_CONDITION: those rows of train.csv get the text of the row 37 further on.
move_texts() {
  awk -F , -v OFS=, "NR == FNR { text[NR] = \$3; rows = NR - 1; next }
    FNR > 1 && ($1) { \$3 = text[(FNR + 37) % rows + 2] } 1" train.csv train.csv >moved.csv
  mv moved.csv train.csv
}

train() { "$ROOT/egs/custom/run.sh" --corpus train.csv --test test.csv --work work --nj 1 --units words "$@"; }

expect_learnt() {
  train --stop-stage 8
  near "$(awk '{ print $2 }' work/RESULTS)" 0 8
  grep -q 'class="well"' work/report.html
}

# expect_silence first|last: that end has the 200 frames that were added, and up to 20 of the clip's own. So it is from
# the first alignment on, which an even one would give a few frames.
expect_silence() {
  local mono=work/exp/mono archive
  grep -q '^align-around-pauses ' $mono/log/align.0.1.log
  align-around-pauses 1 $mono/final.mdl "ark:gunzip -c $mono/fsts.1.gz |" scp:work/data/train/feats.scp 'ark:| gzip >first.gz'
  for archive in first.gz work/exp/mono_ali/ali.1.gz; do
    near "$(ali-to-phones --write-lengths=true $mono/final.mdl "ark:gunzip -c $archive |" ark,t:- |
      awk -v end="$1" '{ at = end == "first" ? 2 : NF - 1; if ($at == 1) sum += $(at + 1) } END { print sum / NR }')" 208 15
  done
}

@test "a long, quiet tail becomes silence" {
  add_tail() { sox "$1" "$BATS_FILE_TMPDIR/quiet.wav" "$2"; }
  changed_lists add_tail
  expect_learnt
  expect_silence last
}

@test "so does a long wait before the speech" {
  add_wait() { sox "$BATS_FILE_TMPDIR/quiet.wav" "$1" "$2"; }
  changed_lists add_wait
  expect_learnt
  expect_silence first
}

@test "clips without silence at either end, and a twentieth of them with another's transcript" {
  trim() { sox "$1" "$2" trim 0.24 -0.24; }
  changed_lists trim
  move_texts 'FNR % 20 == 0'
  expect_learnt
}

@test "with the transcripts of other clips, the run stops after the monophones and the report says why" {
  changed_lists sox
  move_texts 1
  run -1 train
  [[ $output == *'learnt nothing'*'not those of their clips'* && ! -e work/exp/tri ]]
  grep -q 'class="finding"><b>The model has learnt nothing' work/report.html
  run -1 grep -q 'class="well"' work/report.html
  [[ $(jebena status work) == *'learnt nothing'* ]]
}
