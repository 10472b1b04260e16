#!/usr/bin/env bats
# The HMM and GMM programs on files that Kaldi wrote.

load ../support/common

MODEL=$FIXTURES/tri1/final.mdl
FEATS=ark:$FIXTURES/tri1/input.ark
ALI=ark:$FIXTURES/ali/ali.ark
GRAPHS=ark:$FIXTURES/ali/train_graphs.fsts

setup() {
  need_shared
  enter_test_folder
}

@test "a model is copied byte for byte, and described as Kaldi does" {
  gmm-copy "$MODEL" - | cmp - "$MODEL"
  gmm-copy --binary=false "$MODEL" - | gmm-info - | diff - "$FIXTURES/tri1/info.txt"
  am-info "$MODEL" | diff - <(head -4 "$FIXTURES/tri1/info.txt")
  copy-transition-model --binary "$FIXTURES/chain/0.trans_mdl" - | cmp - "$FIXTURES/chain/0.trans_mdl.bin"
}

@test "alignments turn into Kaldi's pdfs, phones and posteriors" {
  ali-to-pdf "$MODEL" "$ALI" ark,t:- | diff - "$FIXTURES/ali/pdf.txt"
  ali-to-phones --write-lengths "$MODEL" "$ALI" ark,t:- | diff - "$FIXTURES/ali/phones.txt"
  ali-to-post "$ALI" ark:- | cmp - "$FIXTURES/ali/post.ark"
}

@test "the model finds Kaldi's alignments" {
  gmm-align-compiled --acoustic-scale=0.1 --self-loop-scale=0.1 --beam=10 --retry-beam=40 \
    "$MODEL" "$GRAPHS" "$FEATS" ark:- | cmp - "$FIXTURES/ali/ali.ark"
}

@test "equal alignments have whole phones and the length of their features" {
  align-equal-compiled "$GRAPHS" "$FEATS" ark:equal
  run -0 acc-tree-stats "$MODEL" "$FEATS" ark:equal stats
  [[ $output == *"Done 3 files, 0 with errors"* ]]
}

@test "an utterance without an alignment is counted" {
  run -0 gmm-acc-stats-ali "$MODEL" "$FEATS" "ark:tail -2 '$FIXTURES/ali/ali.txt' |" stats
  [[ $output == *"have no alignment (1): fash-an251-b"*"Done 2 files, 1 with errors"* ]]
}

@test "inputs that do not belong together are refused, and leave nothing" {
  run -1 gmm-acc-stats-ali "$MODEL" "ark:$FIXTURES/feats/mfcc.ark" "$ALI" out
  [[ $output == *"fash-an251-b"*"dimension 13 where 39"* ]]
  run -1 ali-to-pdf "$FIXTURES/chain/0.trans_mdl" "$ALI" ark:out
  [[ $output == *"another model"* ]]
  run -1 convert-ali "$MODEL" "$MODEL" "$FIXTURES/chain/tree" "$ALI" ark:out
  [[ $output == *"do not belong together"* ]]
  run -1 gmm-copy "$FIXTURES/chain/final.mdl" out
  [[ $output == *"neural network"* ]]
  [[ ! -e out ]]
}

@test "frames are thinned out and repeated" {
  echo 'a [ 0
    1
    2
    3 ]' >frames
  subsample-feats --n=2 --offset=1 ark:frames ark:- | subsample-feats --n=-2 ark:- ark,t:out
  [[ $(xargs <out) == "a [ 1 1 3 3 ]" ]]
}
