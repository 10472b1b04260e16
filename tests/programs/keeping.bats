#!/usr/bin/env bats
# Programs keep what a person may have changed, and run nothing that is data.
load ../support/common

PATH=$ROOT/steps:$PATH
STORED=$ROOT/tests/data/version1

setup() {
  enter_test_folder
  sox -D -r 16000 -n -b 16 tone.wav synth 0.4 sine 300-2000 vol 0.5
}

# data_dir FOLDER ID TEXT
data_dir() { mkdir -p "$1" && echo "$2 $PWD/tone.wav" >"$1/wav.scp" && echo "$2 $3" >"$1/text"; }

letter_bundle() { jebena export "$STORED/letters/am/final.mdl" "$1" --lm "$STORED/letters/lm/ngrams"; }

@test "a data directory or a dictionary that is written over is kept" {
  data_dir first a 'typed by hand' && data_dir second b other
  run -0 combine_data.sh first second
  [[ $output == *first/.backup/1* && $(<first/.backup/1/text) == 'a typed by hand' && $(<first/text) == 'b other' ]]
  mkdir dict && echo 'b(2) B IY # a remark' >dict/lexicon.txt
  prepare-dict dict/lexicon.txt dict
  grep -q remark dict/.backup/1/lexicon.txt
}

@test "a write that fails changes no file of the folder, and names the cause" {
  data_dir old a word && data_dir new b word && cp -r old before
  echo "b $(seq -s / 2000).wav" >new/wav.scp
  run -1 bash -c "trap '' XFSZ && ulimit -f 4 && copy_data_dir.sh new old"
  [[ $output == *'File too large'* ]]
  diff -r old before
  run -1 bash -c "trap '' XFSZ && ulimit -f 4 && jebena export '$STORED/letters/am/final.mdl' model"
  [[ $output == *'File too large'* && ! -e model ]]
}

@test "features carry their settings through copies, and unlike ones are not joined" {
  for name in a b c; do data_dir $name $name word; done
  echo --num-ceps=10 >few.conf
  make_mfcc.sh a && make_mfcc.sh b && make_mfcc.sh --mfcc-config few.conf c
  copy_data_dir.sh --utt-prefix x a copy && combine_data.sh both copy b
  cmp {a,both}/feature_settings
  run -1 combine_data.sh mixed a c
  [[ $output == *--num-ceps=10* && ! -e mixed ]]
}

@test "bundles of version 1 give the words that they gave" {
  [[ $(jebena transcribe "$STORED/letters" tone.wav) == 'ab ba ab ba ab ba' ]]
  [[ $(jebena transcribe "$STORED/chain" tone.wav) == 'ba ab' ]]
}

@test "an export keeps a bundle that was edited, or that cannot tell" {
  cp -r "$STORED/letters" model
  letter_bundle model && letter_bundle model
  echo --beam-size=3 >>model/conf/search.conf
  jebena transcribe model tone.wav
  letter_bundle model
  [[ $(echo model*) == 'model model.old-1 model.old-2' ]]
  diff -r model.old-1 "$STORED/letters"
  grep -q -- --beam-size=3 model.old-2/conf/search.conf
}

@test "a bundle runs no command, and reads nothing outside itself" {
  echo private >outside
  for kind in letters chain; do
    for file in "$STORED/$kind"/conf/*; do
      for line in '--lm=touch ran |' '--config=touch ran |' --lexicon=../outside "--lexicon=$PWD/outside" --config=outside; do
        rm -rf model && cp -r "$STORED/$kind" model
        echo "$line" >>"model/conf/${file##*/}"
        run -1 jebena transcribe model tone.wav
        [[ ! -e ran && $output != *private* ]]
      done
    done
  done
  for file in graph/words.txt conf/search.conf graph/phones/word_boundary.int MANIFEST; do
    rm -rf model && cp -r "$STORED/chain" model && mkdir model/graph/phones
    ln -sf "$PWD/outside" "model/$file"
    run -1 jebena transcribe model tone.wav
    [[ $output == *"$file"* && $output != *private* ]]
  done
  rm -rf model && cp -r "$STORED/letters" model
  echo 'file ../outside' >>model/MANIFEST
  run -1 jebena transcribe model tone.wav
  [[ $output == *'leads out of'* ]]
}

@test "the settings in a model's folder run no command" {
  mkdir exp run
  # shellcheck disable=SC2016
  for setting in 'cmvn_opts:; touch ran;' 'num_jobs:a[$(touch ran)]' 'splice_opts:`touch ran`'; do
    rm -f exp/* && echo "${setting#*:}" >"exp/${setting%%:*}"
    run -1 "$ROOT/steps/nnet3/decode.sh" graph data exp/decode
    [[ $output == *"exp/${setting%%:*} holds more than"* && ! -e ran ]]
  done
  echo '--cmd=touch ran' >run/flags.cfg
  run -1 "$ROOT/egs/wav2letter/run.sh" continue run --work work
  [[ $output == *'no run saves'* && ! -e ran ]]
}

@test "a chain model's graph gets its scale from the model, and no other is exported" {
  printf 'ab a b\nba b a\n' >words && prepare-dict words dict
  prepare_lang.sh --position-dependent-phones false dict '<UNK>' tmp lang
  format_lm.sh lang "$STORED/letters/lm/ngrams" words lang
  mkdir exp && cp "$STORED/chain/am/final.mdl" exp
  chain-gen-topo 2:3 1 | gmm-init-mono - 13 /dev/null exp/tree
  run -1 mkgraph.sh --self-loop-scale 0.1 lang exp exp/graph
  mkgraph.sh lang exp exp/graph
  cmp exp/graph/HCLG.fst "$STORED/chain/graph/HCLG.fst"
  echo 3 >exp/frame_subsampling_factor && touch exp/cmvn_opts mfcc.conf
  sed -i 's/--self-loop-scale=1.0/--self-loop-scale=0.1/' exp/graph/log/make_hclg.log
  run -1 jebena export exp model --mfcc-config mfcc.conf
  [[ $output == *'needs 1.0'* ]]
}

@test "damaged weights are refused" {
  letter_bundle model
  printf x | dd of=model/am/final.mdl bs=1 seek=2000 conv=notrunc
  run -1 jebena transcribe model tone.wav
  [[ $output == *'final.mdl fails its checksum'* ]]
}

@test "the name of a file is never a command or an offset" {
  mkdir inbox && cd inbox
  for name in 'touch ran |' 'touch ran | ' '| touch ran' ark:a 'b:12'; do cp ../tone.wav "$name"; done
  [[ $(jebena transcribe "$STORED/chain" -- * | cut -f 2 | uniq -c | xargs) == '5 ba ab' ]]
  ln -s nowhere 'touch ran too |'
  run -1 jebena transcribe "$STORED/chain" 'touch ran too |'
  wav-perturb 'touch ran |' '| touch ran'
  [[ ! -e ran ]]
}

@test "recordings of one name keep apart in a CTM" {
  mkdir x y && cp tone.wav x && cp tone.wav y && cp tone.wav z.wav
  [[ $(jebena transcribe "$STORED/chain" {x,y}/tone.wav z.wav --format ctm | cut -d ' ' -f 1 | uniq | xargs) == 'x/tone.wav y/tone.wav z' ]]
}

@test "no cell of a table is a formula" {
  mkdir data && printf '%s\n' '=a @SUM(1)' '-b "=1+1"' >data/text && printf '%s\n' '=a +2' '-b x' >heard
  rank-transcripts data ark:heard worst.tsv
  [[ $(wc -l <worst.tsv) == 3 ]]
  run -1 grep -E $'(^|\t)[-=+@"]' worst.tsv
}
