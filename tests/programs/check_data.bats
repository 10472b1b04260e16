#!/usr/bin/env bats
# check-data and import-data-dir, on corpora with the usual accidents.
# shellcheck disable=SC2016
load ../support/common

# tone FILE SECONDS HERTZ [SOX_OPTION...]
tone() { sox -R -r 16000 -n -b 16 "${@:4}" "$1" synth "$2" sine "$3" vol 0.5; }

sound_corpus() {
  tone a.wav 2 300
  tone b.flac 1 400 -r 44100 -c 2
  tone c.wav 3 500 -r 8000
  printf 'path,speaker,text\na.wav,ama,ɛyɛ no\nb.flac,ama,no\nc.wav,kofi,yo 7\n' >train.csv
}

@test "a corpus is measured, and compared with its test set" {
  sound_corpus
  sox a.wav copy.flac
  tone d.wav 1 600
  printf 'path,speaker,text\ncopy.flac,esi,no go\nd.wav,kofi,no\n' >test.csv
  run -0 jebena check train.csv test.csv --parameters 47e6
  for fact in '3 utterances, 0.00 hours (6s)' 'speakers: 2' '1.00 to 3.00 s, median 2.00 s' \
    '1 at 8000 Hz, 1 at 16000 Hz, 1 at 44100 Hz' 'characters (5): o 3, n 2, y 2, ɛ 2, 7 (U+0037) 1' \
    '(train.csv, line 4) are below 16000 Hz' '(train.csv, line 3) have several channels' 'line 4) have digits' \
    '1 utterances by audio, 1 by speaker, 1 by transcript' 'training text lacks: 33.3%' 'lacks these characters: g 1' \
    'too little for a network of 47 million parameters' 'Use egs/finetune' '0.15 minutes of speech is too little' \
    'only 0.1 minutes are for training (beside 0.05 minutes for testing)'; do
    [[ $output == *"$fact"* ]]
  done
  run -0 check-data --headers-only train.csv
  [[ $output == *'(6s)'*'1 at 8000 Hz, 1 at 16000 Hz, 1 at 44100 Hz'*'0.05 minutes in 2 recordings'*'no set uses'* ]]
}

@test "lines of handwriting are checked in the same way" {
  python3 "$ROOT/tests/support/lines.py" corpus corpus
  cp corpus/lines/{train7,test0}.png
  run -0 check-data corpus
  [[ $output == *'train.tsv (training)'*'lines: 40'*'widths: 48 to 112 pixels'*'characters (3)'*'dev.tsv (test)'* ]]
  [[ $output == *'(corpus/test.tsv, line 1) have their image in the training set'* && $output != *speech* ]]
  truncate -s 60 corpus/lines/train2.png
  rm corpus/lines/train4.png
  import-images corpus/train.tsv data
  for source in corpus/train.tsv data; do
    run -1 check-data "$source"
    [[ $output == *'line 3: '*'cut short'*'line 5: '*'No such file'*'lines: 38'*'has 2 errors'* ]]
  done
  check-data --skip-bad --write-usable=usable data
  [[ $(wc -l <usable/images.scp) == 38 ]]
}

@test "one pass lists every problem with its row, and --skip-bad writes the rest" {
  sound_corpus
  head -c 9000 a.wav >cut.wav
  : >empty.wav
  tone blip.wav 0.01 300
  tone short.wav 0.1 300
  tone wordless.wav 1 700
  sox -D -r 16000 -n -b 16 silent.wav trim 0 1
  printf '%s\n' {cut,empty,blip,absent,silent}.wav,ama,no 'short.wav,ama,far too long' wordless.wav,ama, a.wav,ama,x,y >>train.csv
  run -1 check-data --write-usable=out train.csv
  for problem in 'line 5: .*promises 64044 bytes, but it has 9000' 'line 6: .*is empty' 'line 7: .*less than one frame' \
    'line 8: cannot open' 'line 9: the audio is silent' 'line 10: .*10 letters in 0.10 s' 'line 11: the transcript is empty' \
    'line 12: the row has 4 cells' 'has 5 errors'; do
    grep -q "$problem" <<<"$output"
  done
  [[ ! -e out ]]
  check-data --skip-bad --write-usable=out train.csv
  [[ $(cut -d ' ' -f 1 out/text | xargs) == 'a b c' && $(wc -l <out/skipped.tsv) == 7 ]]
  run -1 import-data-dir train.csv imported
  [[ ! -e imported ]]
  import-data-dir --skip-bad train.csv imported
  grep -q 'line 12' imported/skipped_rows.txt
}

@test "segments are checked against their recordings" {
  tone a.wav 2 300
  printf 'path,start,end,text\na.wav,0,1,no\na.wav,1,2.4,no\na.wav,1.5,9,no\n' >train.csv
  run -1 check-data train.csv
  [[ $output == *'line 4: '*'lasts 2.000 s'*'2 utterances'*'1.00 to 1.00 s'*'has 1 error'* ]]
}

@test "unknown words are counted, and another case is an error" {
  sound_corpus
  printf 'no n o\nyo y o\n' >lexicon
  echo 'ɛyɛ no yo 7' | estimate-ngram - lm
  run -0 check-data --lexicon=lexicon --lm=lm train.csv
  [[ $output == *'lexicon lacks: 40.0%'*'lm lacks: 0.0%'* ]]
  tr no NO <lexicon >upper
  run -1 check-data --lexicon=upper train.csv
  [[ $output == *'against upper'*'case differs'* ]]
}

@test "a path, an id or a transcript is never run" {
  names=('a;touch ran |' 'at 12:30' '$(touch ran)`touch ran`'\''.wav')
  tone a.wav 1 300
  for name in "${names[@]}"; do cp a.wav "$name"; done
  printf '%s\t$(touch ran)\n' "${names[@]}" | sed '1i path\ttext' >train.tsv
  import-data-dir train.tsv data
  "$ROOT/utils/data/perturb_data_dir_speed_3way.sh" data perturbed
  "$ROOT/steps/make_mfcc.sh" --nj 20 perturbed
  [[ $(wc -l <perturbed/feats.scp) == 9 && ! -e ran ]]
}
