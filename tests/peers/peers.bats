#!/usr/bin/env bats
# Other people's software on models that are trained on AN4. "make test-peers" installs it and runs this; CI does not.
# JEBENA_AN4_WORK may name a finished run of egs/an4, which saves training one.
load ../support/common
load ../support/toy_librispeech

setup_file() {
  [[ -x ${JEBENA_PEERS:-}/bin/python ]] || { echo "JEBENA_PEERS names no Python; run make test-peers" && return 1; }
  export AN4=${JEBENA_AN4_WORK:-$BATS_FILE_TMPDIR/an4} corpus=()
  if [[ -d $SHARED/corpora/an4 ]]; then corpus=(--corpus "$SHARED/corpora/an4"); fi
  [[ -n ${JEBENA_AN4_WORK:-} ]] || "$ROOT/egs/an4/run.sh" "${corpus[@]}" --work "$AN4"
  export CHAIN=$AN4/exp/chain/tdnnf TEST=$AN4/data/test_hires
}

python() { "$JEBENA_PEERS/bin/python" "$@"; }
peer() { python "$BATS_TEST_DIRNAME/$1.py" "${@:2}"; }
wer() { compute-wer --print-args=false --mode=strict "ark:$1/text" ark:- | awk 'NR == 1 { print $2 }'; }
tell() { echo "# $*" >&3; }

# transcribed BUNDLE DATA: as a table.
transcribed() {
  cut -d ' ' -f 2- "$2/wav.scp" | xargs -d '\n' jebena transcribe "$1" | cut -f 2 |
    paste -d ' ' <(cut -d ' ' -f 1 "$2/wav.scp") -
}

# expect_vosk MODEL_FOLDER DATA
expect_vosk() {
  jebena export "$1" ours && jebena export --format vosk "$1" vosk
  ours=$(transcribed ours "$2" | wer "$2") theirs=$(peer with_vosk vosk "$2/wav.scp" | wer "$2")
  tell "WER $theirs with Vosk, $ours with jebena transcribe"
  near "$ours" 0 15 && near "$ours" "$theirs" 2
}

# expect_onnx ARGUMENT...
expect_onnx() {
  run -0 peer with_onnx "$@"
  tell "${lines[-1]}"
}

@test "jebena transcribe is within 1.5 WER of the recipe on AN4" {
  jebena export "$CHAIN" model
  ours=$(transcribed model "$TEST" | wer "$TEST") recipe=$(tail -n 1 "$AN4/RESULTS" | cut -d ' ' -f 2)
  tell "WER $ours, and $recipe in the recipe"
  near "$ours" "$recipe" 1.5
}

@test "Vosk transcribes AN4" { expect_vosk "$CHAIN" "$TEST"; }

@test "Vosk takes a grammar at run time" {
  jebena export --format vosk "$CHAIN" vosk
  digits='ONE|TWO|THREE|FOUR|FIVE|SIX|SEVEN|EIGHT|NINE|ZERO|OH'
  mkdir numbers && grep -E "^\S+( ($digits))+\$" "$TEST/text" >numbers/text
  peer with_vosk vosk "$TEST/wav.scp" "[\"${digits//|/\", \"}\"]" >heard
  run -1 grep -vE "^\S+( ($digits))*\$" heard
  rate=$(cut -d ' ' -f 1 numbers/text | grep -wFf - heard | wer numbers)
  tell "WER $rate on the $(wc -l <numbers/text) utterances of digits"
  near "$rate" 0 5
}

@test "ONNX Runtime runs AN4's chain model" {
  jebena export --format onnx "$CHAIN" model
  copy-feats "scp:$TEST/feats.scp" ark:features
  nnet3-compute --frame-subsampling-factor=3 "$CHAIN/final.mdl" ark:features ark:scores
  expect_onnx model/model.onnx scores features
}

@test "Vosk and ONNX Runtime run a model with i-vectors" {
  make_toy_librispeech train-toy test-toy
  "$ROOT/egs/mini_librispeech/run.sh" --corpus . --work work --lm 1.arpa --lexicon lexicon.txt --gmm-passes 4 \
    --trainer.num-epochs 1 --trainer.frames-per-iter 10000 --trainer.num-chunk-per-minibatch 8 --feat.cmvn-opts --norm-means=false
  expect_vosk work/exp/chain/small work/data/test_toy
  jebena export --format onnx work/exp/chain/small model.onnx
  copy-feats scp:work/data/test_toy_hires/feats.scp ark:features
  copy-feats scp:work/exp/ivectors/test_toy/ivector_online.scp ark,t:- |
    awk '/\[/ { key = $1 } /\]/ { print key, "[", $0 }' | copy-vector ark:- ark:ivectors
  nnet3-compute --frame-subsampling-factor=3 --ivectors=ark:ivectors work/exp/chain/small/final.mdl ark:features ark:scores
  expect_onnx model.onnx scores features ivectors
}

@test "kaldiio reads compressed, binary and text archives, and alignments" {
  copy-feats "scp:$TEST/feats.scp" ark:binary
  copy-feats ark:binary ark,t:text
  gunzip -c "$AN4/exp/mono_ali/ali.1.gz" >alignments
  copy-int-vector ark:alignments ark,t:alignments.txt
  python - "$TEST/feats.scp" <<'END'
import sys, kaldiio, numpy as np
compressed, binary = kaldiio.load_scp(sys.argv[1]), dict(kaldiio.load_ark("binary"))
assert len(binary) == 130
for key, matrix in kaldiio.load_ark("text"):
    assert matrix.shape[1] == 40 and max(np.abs(matrix - other[key]).max() for other in (binary, compressed)) < 1e-3
lines = [line.split() for line in open("alignments.txt")]
assert lines and lines == [[key, *map(str, ids)] for key, ids in kaldiio.load_ark("alignments")]
END
}

@test "Lhotse imports a data directory" { peer with_lhotse "$TEST"; }
