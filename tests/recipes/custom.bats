#!/usr/bin/env bats
# egs/custom, on a made-up language of tones and with a very short training.
# shellcheck disable=SC2016
load ../support/common
load ../support/toy_librispeech

@test "a spreadsheet of 53 recordings gives a model, its scores and the wrong transcript, in any folder" {
  make_toy_librispeech train test
  corpus='my "córpus", $x (JOB)' work='it'\''s $HOME, & (2)'
  mv LibriSpeech "$corpus"
  # One of its letters is two characters, and the text has capitals and punctuation.
  for file in "$corpus"/*/*/*/*.{flac,ogg}; do
    id=${file##*/} id=${id%.*}
    echo "${id%%-*};${file#*/};$(grep -h "^$id " "${file%/*}"/*.txt | cut -d ' ' -f 2- | sed 's/E/Ɛ\xcc\x81/g; s/ /, /')."
  done | sed -e '1i Speaker;File;Sentence' -e 's/$/\r/' >"$corpus/all.csv"
  sed -i '/3-7-0015/ s/[^;]*$/MICH MICH BAD/' "$corpus/all.csv"
  recipe=("$ROOT/egs/custom/run.sh" --corpus "$corpus/all.csv" --work "$work" --nj 1 --trainer.num-epochs 2 --trainer.frames-per-iter 20000)

  run -0 "${recipe[@]}"
  [[ $output == *'1 whole speakers'*'0 by speaker'*'minutes of speech is too little'* ]]
  grep -qx $'chɛ\xcc\x81f c h ɛ\xcc\x81 f' "$work/data/local/dict/lexicon.txt"
  [[ $(sed -n 2p "$work/exp/worst_transcripts.tsv") == 3-7-0015$'\t'*'all.csv, line '* ]]
  mapfile -t results < <(grep chain "$work/RESULTS")
  [[ ${results[0]} == %CER* && ${results[1]} == %WER* ]]
  near "$(cut -d ' ' -f 2 <<<"${results[1]}")" 0 25

  [[ $("${recipe[@]}" | grep '^== ' | grep -vc 'up to date') == 1 ]]
  sed -i '/3-7-0015/ s/MICH MICH/KIM/' "$corpus/all.csv"
  "${recipe[@]}" --stop-stage 2
  grep -q '^kim ' "$work/data/lang/words.txt"

  run -1 "${recipe[@]}" --lexicon lexicon.txt
  [[ $output == *'not in the lexicon'* ]]
  "${recipe[@]}" --corpus "$corpus/train" --test "$corpus/test" --lm 2.arpa --stop-stage 3
  [[ $(cat "$work"/data/{train,test}/spk2utt | cut -d ' ' -f 1 | xargs) == '1 2 3 4 5' && -f $work/data/lang_test/G.fst ]]
}

@test "a release of Common Voice is taken as it lies" {
  need_shared
  run -0 "$ROOT/egs/custom/run.sh" --corpus "$SHARED/corpora/common-voice-twi" --work work --stop-stage 3
  [[ $output == *'205 utterances'*'19.5 minutes of speech is too little'*'only 13.2 minutes'*'47 recordings'* ]]
  grep -qx 'ɛnyɛ ɛ n y ɛ' work/data/local/dict/lexicon.txt
}
