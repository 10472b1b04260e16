#!/usr/bin/env bats
# No recipe loses a file that it did not write, or that was changed since.
load ../support/common
load ../support/tones
load ../support/toy_librispeech

SHORT=(--trainer.num-epochs 0.3 --trainer.frames-per-iter 20000 --trainer.optimization.num-jobs-initial 1
  --trainer.optimization.num-jobs-final 1)

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  make_toy_librispeech train-toy test-toy
  mkdir clips
  for file in LibriSpeech/*/*/*/*.{flac,ogg}; do name=${file##*/} && sox "$file" "clips/${name%.*}.wav"; done
  cat LibriSpeech/*/*/*/*.txt >clips/text
  sed 's/ /.wav,/; 1i path,text' clips/text >clips/all.csv
  tone_corpus "$PWD/abc"
  python3 "$ROOT/tests/support/lines.py" corpus lines
}

setup() {
  enter_test_folder
  TOY=$BATS_FILE_TMPDIR
}

# Writes over every file of the work folder, and adds one to every folder. Each gets a line of its own.
plant() {
  local file
  {
    find work -name .stages -prune -o -name replaced -prune -o -type d -printf '%p/notes-'"$1"'.log\n%p/clip-'"$1"'.wav\n'
    # A cache names its files by their content.
    find work \( -name .stages -o -name replaced -o -name feature_cache -o -name '*.lock' -o -name 'notes-*' -o -name 'clip-*' \) \
      -prune -o -type f -print
  } >"files.$1"
  while read -r file; do rm -f "$file" && echo "mine, $1: $file" | tee "$file"; done <"files.$1" >>planted
}

# keeps_everything RECIPE ARGUMENT...
keeps_everything() {
  local recipe=("$ROOT/egs/$1/run.sh" "${@:2}" --work work --nj 1)
  mkdir -p work/{data/{train,dev,test,train_all,lang,local/{dict,lm,conf}},downloads,exp/{mono,chain/tdnnf,features/log}}
  plant first
  "${recipe[@]}"
  plant second
  "${recipe[@]}" --seed 1
  plant third
  "${recipe[@]}" --stage "${first_stage:-1}"
  grep -rah '^mine, ' work | sort -u >found
  (($(wc -l <planted) > 100))
  run -0 comm -23 <(sort planted) found
  [[ -z $output ]]
}

@test "custom keeps every file" { first_stage=0 keeps_everything custom --corpus "$TOY/clips/all.csv" "${SHORT[@]}"; }

@test "finetune keeps every file" {
  python3 "$ROOT/tests/support/toy_pretrained.py" whisper toy
  for head in whisper ctc; do
    mkdir "$BATS_TEST_TMPDIR/$head" && cd "$BATS_TEST_TMPDIR/$head"
    first_stage=0 keeps_everything finetune --corpus "$TOY/abc/train.csv" --pretrained ../toy --language en --head $head --trainer.epochs 1
  done
}

@test "prompts keeps every file" {
  mkdir -p corpus/usr/share/{asterisk/sounds/en_US_f_Allison,doc/asterisk-core-sounds-en,pocketsphinx/model/en-us}
  for file in "$TOY"/clips/*.wav; do sox "$file" -r 8000 "corpus/usr/share/asterisk/sounds/en_US_f_Allison/${file##*/}"; done
  sed 's/ /: /' "$TOY/clips/text" | gzip >corpus/usr/share/doc/asterisk-core-sounds-en/core-sounds-en.txt.gz
  cp "$TOY/lexicon.txt" corpus/usr/share/pocketsphinx/model/en-us/cmudict-en-us.dict
  keeps_everything prompts --corpus corpus "${SHORT[@]}"
}

@test "an4 keeps every file" {
  mkdir -p corpus/{etc,wav}
  while read -r id text; do
    part=train name=an${id##*-}-s${id%%-*}-b
    [[ $id != 5-* ]] || part='test'
    cp "$TOY/clips/$id.wav" "corpus/wav/$name.wav"
    echo "$name" >>"corpus/etc/an4_$part.fileids"
    echo "$text ($name)" >>"corpus/etc/an4_$part.transcription"
  done <"$TOY/clips/text"
  tr '[:lower:]' '[:upper:]' <"$TOY/lexicon.txt" >corpus/etc/an4.dic
  cp "$TOY/1.arpa" corpus/etc/an4.lm
  keeps_everything an4 --corpus corpus "${SHORT[@]}"
}

@test "the LibriSpeech recipes keep every file" {
  given=(--corpus "$TOY/LibriSpeech" --lm "$TOY/1.arpa" --rescore-lm "$TOY/2.arpa" --lexicon "$TOY/lexicon.txt" --gmm-passes 2)
  keeps_everything mini_librispeech "${given[@]}" --iterations 1 --decode-opts '--beam 6 --lattice-beam 1'
  # From there on the large recipe has the same stages, with a network that is slow to train.
  rm -r work planted
  keeps_everything librispeech "${given[@]}" --stop-stage 10 --decode-opts '--beam 6 --lattice-beam 1'
}

@test "deepspeech and wav2letter keep every file" {
  keeps_everything deepspeech --train_files "$TOY/abc/train.csv" --dev_files "$TOY/abc/dev.csv" --n_hidden 4 --epochs 1 \
    --scorer_path "$TOY/abc/lm.arpa" --beam_width 4 --tune_lm --export_dir work/exported
  rm -r work planted
  printf '%s\n' 'V -1 1 NFEAT 0' 'RO 2 0 3 1' 'L NFEAT NLABEL' >net.arch
  keeps_everything wav2letter train --arch net.arch --train "$TOY/abc/train.lst" --valid "$TOY/abc/dev.lst" --iter 1 --replabel 1
}

@test "handwriting and iam keep every file" {
  printf '%s\n' 'input name=input dim=1' 'image-conv-layer name=a dim=2 pool=4 height-pool=4' 'height-sum-layer name=b' \
    'dense-layer name=c dim=NLABEL' 'output name=output' >net.xconfig
  keeps_everything handwriting --corpus "$TOY/lines" --network net.xconfig --lm-order 2 --trainer.epochs 1 --dev true
  rm -r work planted
  mkdir -p iam/lines/a/a-1
  for n in 0 1 2; do
    cp "$TOY/lines/lines/train$n.png" "iam/lines/a/a-1/a-1-$n.png"
    echo "a-1-$n ok 1 1 1 1 1 1 l|O" >>iam/lines.txt
  done
  echo a-1-0 >iam/trainset.txt && echo a-1-1 >iam/validationset1.txt && echo a-1-2 >iam/testset.txt
  keeps_everything iam --corpus iam --network net.xconfig --lm-order 2 --trainer.epochs 1
}

custom() { "$ROOT/egs/custom/run.sh" --nj 1 "$@"; }

@test "recordings may lie in a data directory of the work folder" {
  mkdir -p data/train && cp "$TOY"/abc/* data/train
  "$ROOT/egs/deepspeech/run.sh" --train_files data/train/train.csv --work . --n_hidden 4 --stop-stage 4
  run -1 diff -r "$TOY/abc" data/train
  run -1 grep -v '^Only in data/train' <<<"$output"
}

@test "an input under an output is refused before anything is written" {
  import-data-dir "$TOY/clips/all.csv" data/train
  mkdir -p data/local/lm && cp "$TOY/1.arpa" data/local/lm
  ln -s data/train other-name
  cp -r data before
  for inputs in '--corpus data/train' '--corpus other-name' '--corpus data' '--corpus before/train --lm data/local/lm/1.arpa'; do
    read -ra words <<<"$inputs"
    run -1 custom "${words[@]}" --work .
    [[ $output == *'is an input'* && $output != *Stage* ]]
    diff -r data before
  done
  mkdir -p w/data/lang && cp "$TOY"/clips/*.wav w/data/lang && sed "2,\$s|^|$PWD/w/data/lang/|" "$TOY/clips/all.csv" >list.csv
  run -1 custom --corpus list.csv --work w
  [[ $output == *'.wav is an input'* && -f w/data/lang/1-7-0010.wav ]]
}

@test "a work folder that has moved goes on where it was" {
  custom --corpus "$TOY/clips/all.csv" --work here --stop-stage 5
  mv here 'over, there'
  run -0 custom --corpus "$TOY/clips/all.csv" --work 'over, there' --stop-stage 6
  [[ $(grep -c 'up to date' <<<"$output") == 5 && -f 'over, there/exp/mono_ali/ali.1.gz' && ! -e 'over, there/exp/replaced' ]]
}

@test "changes are noticed behind a command, and in folders of any name" {
  mkdir corpus && cp "$TOY"/clips/1-* corpus
  grep ^1- "$TOY/clips/text" >corpus/text
  awk -v folder="$PWD/corpus" '{ print $1, "sox \"" folder "/" $1 ".wav\" -t wav - |" }' corpus/text >corpus/wav.scp
  custom --corpus corpus --test corpus --work w --stop-stage 4
  grep -q 'flatters the score' w/report.html
  sox "$TOY/clips/1-7-0010.wav" corpus/1-7-0010.wav pad 0 10
  custom --corpus corpus --test corpus --work w --stop-stage 4
  (($(awk 'NR == 1 { print int($2) }' w/data/train/utt2dur) > 10))

  for name in log graphs split; do
    mkdir -p "pages/$name" && cp "$TOY/lines/lines/train0.png" "pages/$name/a.png" && echo old >"pages/$name/a.gt.txt"
  done
  for name in log graphs split; do
    echo "$name" >"pages/$name/a.gt.txt"
    "$ROOT/egs/handwriting/run.sh" --corpus pages --work h --stop-stage 1
    grep -q " $name$" h/data/*/text
  done
}

@test "the letter recipes take commas in folders' names, and refuse a language model of other words" {
  cp -r "$TOY/abc" 'a, b'
  recipe=("$ROOT/egs/deepspeech/run.sh" --train_files "$PWD/a, b/train.csv,a, b/dev.csv" --dev_files 'a, b/test.csv' --work 'c,d'
    --n_hidden 4 --epochs 1 --nj 1)
  "${recipe[@]}"
  [[ $(wc -l <c,d/data/train/text) == $(cat 'a, b'/{train,dev}.lst | wc -l) ]]
  echo 'aaaa bbbb' | estimate-ngram - other.arpa
  run -1 "${recipe[@]}" --scorer_path other.arpa
  [[ $output == *'other.arpa lacks the words'* ]]
}
