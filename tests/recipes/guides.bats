#!/usr/bin/env bats
# Runs the sh blocks of the README and the guides as they are written, on made-up data under the names that they use.
load ../support/common
load ../support/tones
load ../support/toy_librispeech

# commands PAGE: the lines of its sh blocks.
commands() { awk '/^```/ { on = $0 == "```sh"; next } on' "$ROOT/$1"; }

# follow PAGE: runs its commands, but for a recipe's copy or training that an earlier page has made in this folder.
# Their standard output goes to the file named like the page.
follow() {
  local line name=${1##*/}
  touch trained
  while IFS= read -r line <&4; do
    if grep -qxF -- "$line" trained; then continue; fi
    echo "$1: $line"
    bash -e -o pipefail -c "$line" >>"$name" 4<&- || { tail -n 20 "$name" && return 1; }
    [[ $line != @(jebena new|*/run.sh)\ * ]] || echo "$line" >>trained
    # To save time, the copy of this recipe gets a narrower network and fewer epochs, as a user could give it.
    if [[ $line == 'jebena new custom '* ]]; then
      sed -i -E 's/^(tiny +[0-9]+) +[0-9]+ +[0-9]+ +[0-9]+ +([0-9.]+) +[0-9]+/\1 3 64 16 \2 4/' "${line##* }/conf/sizes.sh"
    fi
  done 4< <(commands "$1")
  [[ -f $name ]]
}

# list_of SUBSET: the clips of that part of the toy corpus, as a CSV file.
list_of() {
  local id text
  echo path,text,speaker
  cat LibriSpeech/"$1"/*/*/*.txt | while read -r id text; do
    echo "$(ls LibriSpeech/"$1"/*/*/"$id".*),${text,,},${id%%-*}"
  done
}

@test "each guide is followed here, but for commands that need a build, a cluster or a fit machine" {
  for page in "$ROOT"/docs/guides/*.md; do
    grep -q "follow docs/guides/${page##*/}\$" "$BATS_TEST_FILENAME"
  done
  awk '/^```/ { fenced = !fenced } !fenced && /^    /' "$ROOT"/{README.md,docs/guides/*.md} >unfenced
  run -1 grep -vE '^ *(make |jebena doctor$)|--cmd "?(slurm|queue)\.pl' unfenced
  while read -r target; do grep -q "^$target:" "$ROOT/Makefile"; done < <(awk '$1 == "make" { print $2 }' unfenced)
}

@test "the README, and the guides that build on its model or on each other" {
  make_toy_librispeech train test
  rm -r LibriSpeech/train/4 && toy_chapter new 8 8 flac
  list_of train >recordings.csv && list_of new >new-speaker.csv && cp lexicon.txt words.dict
  mkdir test lectures
  for clip in LibriSpeech/test/*/*/*.flac; do sox "$clip" "test/$(basename "$clip" .flac).wav"; done
  list_of test | sed 's,^Libri.*/\(.*\)flac,test/\1wav,' >test.csv
  sed 1d test.csv | cut -d , -f 2 >talk.txt
  sox test/*.wav talk.wav && ffmpeg -v error -i talk.wav talk.mp3
  sox talk.wav lectures/first.wav repeat 2 && cat talk.txt talk.txt talk.txt >lectures/first.txt
  echo Madge >names.txt && echo 'Dig, Gil. Bad jam!' >manuals.txt && head -n 1 talk.txt >commands.txt
  wer_of() { jebena score talk.txt "$1" | awk '$1 == "%WER" { print $2 }'; }
  intervals() { grep -c 'text = "[a-z]\{3\}' "$1"; }

  follow README.md
  near "$(wer_of talk.srt)" 0 20
  (($(intervals talk.TextGrid) >= 25))

  follow docs/guides/train.md
  [[ -s my-model/report.html && -s adapted/exp/bundle/MANIFEST && $(grep -c '^%WER' adapted/RESULTS) == 2 ]]

  follow docs/guides/align.md
  [[ $(head -n 1 talk.vtt) == WEBVTT && -s data/lectures/segments ]]
  for folder in textgrids aligner/exp/textgrids; do [[ $(find $folder -name '*.TextGrid' | wc -l) == 36 ]]; done

  follow docs/guides/use.md
  near "$(awk '$1 == "%WER" { print $2 }' use.md)" 0 20
  grep -q '"confidence"' talk.json
  grep -q '^madge ' our-model/graph/words.txt
  [[ -s remote-control/MANIFEST && -s network.onnx && -s vosk-model/am/final.mdl ]]

  python3 "$ROOT/tests/support/lines.py" corpus all
  mkdir lines && mv all/lines lines
  for set in train dev test; do head -n 2 all/$set.tsv >lines/$set.tsv; done
  cp lines/lines/train0.png line.png
  follow docs/guides/handwriting.md
  [[ $(grep -c '^%CER' hand/RESULTS) == 4 && -s reader/MANIFEST ]]

  tone_corpus .
  cat >config.json <<'END'
{"num_epochs": 2, "adam": true, "learning_rate": 0.01, "network": {
  "image": {"class": "1Dto2D", "from": ["data"]},
  "filters": {"class": "conv2", "from": ["image"], "n_features": 4, "filter": [3, 3], "pool_size": [2, 2]},
  "scan": {"class": "mdlstm", "from": ["filters"], "n_out": 4},
  "output": {"class": "softmax", "from": ["scan"], "loss": "ctc"}}}
END
  follow docs/guides/migrate.md
  for bundle in from-{vosk,ds,w2l}; do [[ -s $bundle/MANIFEST ]]; done
  grep -q '^%CER' returnn/RESULTS
}

@test "starting from a pretrained model" {
  export HF_HUB_OFFLINE=1 HF_HUB_CACHE=$PWD/hub
  commit=$(printf 'c%.0s' {1..40})
  for name in small base; do
    python3 "$ROOT/tests/support/toy_pretrained.py" whisper "hub/models--openai--whisper-$name/snapshots/$commit"
    mkdir "hub/models--openai--whisper-$name/refs" && printf %s "$commit" >"hub/models--openai--whisper-$name/refs/main"
  done
  tone_set . recordings {a,cb,ca}{bc,ba}' '{a,ba}
  ffmpeg -v error -i recordings1.wav talk.mp3

  follow docs/guides/pretrained.md
  grep -qx 'kind whisper' whisper/MANIFEST
  grep -q '^%WER' tuned/RESULTS
  grep -qx 'kind letters' tuned-ctc/exp/finetune/bundle/MANIFEST
  [[ -s my-whisper/model.safetensors && -s encoder.onnx ]]
}

@test "the launcher and the job runner" {
  follow docs/guides/install.md
  grep -q '^lattice-best-path ' install.md
  follow docs/guides/gpus-and-clusters.md
  grep -qx 'hello from 4' log/hello.4.log
}
