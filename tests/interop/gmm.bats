#!/usr/bin/env bats
# Trees and GMMs: our programs and Kaldi's on the same inputs, each reading what the other wrote.

load ../support/common

MODEL=$FIXTURES/tri1/final.mdl
TREE=$FIXTURES/tri1/tree
FEATS=ark:$FIXTURES/tri1/input.ark
ALI=ark:$FIXTURES/ali/ali.ark
LANG_DIR=$FIXTURES/lang

setup() {
  need_shared
  need_kaldi
  enter_test_folder
}

# both PROGRAM ARG...: runs ours and Kaldi's, with "@" in the arguments replaced by "ours" and "theirs".
both() {
  "${@//@/ours}"
  kaldi "${@//@/theirs}"
}

# same_likelihoods MODEL MODEL TOLERANCE, on the first utterance.
same_likelihoods() {
  local first="ark:subset-feats --n=1 '$FEATS' ark:- |"
  kaldi gmm-compute-likes "$1" "$first" ark,t:first.txt
  kaldi gmm-compute-likes "$2" "$first" ark,t:second.txt
  texts_near first.txt second.txt "$3"
}

@test "text trees and models are Kaldi's" {
  both copy-tree --binary=false "$TREE" @.tree
  cmp ours.tree theirs.tree
  both copy-transition-model "$MODEL" @.txt
  cmp ours.txt theirs.txt
  both gmm-init-mono --binary=false --shared-phones="$LANG_DIR/phones/sets.int" "$LANG_DIR/topo" 2 @.mdl @.tree
  cmp ours.tree theirs.tree
  texts_near ours.mdl theirs.mdl 1e-5
  both gmm-init-mono --train-feats="$FEATS" "$LANG_DIR/topo" 39 @.mdl @.tree
  cmp ours.tree theirs.tree
  same_likelihoods ours.mdl theirs.mdl 1e-3
}

@test "likelihoods and boosting agree" {
  both gmm-boost-silence --boost=1.25 1:2 "$MODEL" @.mdl
  both gmm-compute-likes @.mdl "ark:subset-feats --n=1 '$FEATS' ark:- |" ark,t:@.txt
  texts_near ours.txt theirs.txt 2e-3
}

@test "statistics and re-estimation agree, whoever gathered the statistics" {
  kaldi gmm-init-mono --train-feats="$FEATS" --shared-phones="$LANG_DIR/phones/sets.int" "$LANG_DIR/topo" 39 0.mdl tree
  kaldi convert-ali "$MODEL" 0.mdl tree "$ALI" ark:ali
  kaldi gmm-acc-stats-ali 0.mdl "$FEATS" ark:ali 0.acc
  both gmm-est --min-gaussian-occupancy=3 --min-count=2 --mix-up=150 --perturb-factor=0 --write-occs=@.occs \
    0.mdl 0.acc @.mdl
  cmp ours.occs theirs.occs
  both gmm-mixup --min-count=2 --mix-up=170 --perturb-factor=0.3 @.mdl @.occs @.mdl
  diff <(gmm-info ours.mdl) <(kaldi gmm-info theirs.mdl)

  both gmm-acc-stats-ali theirs.mdl "$FEATS" ark:ali @.acc
  kaldi gmm-sum-accs --binary=false ours.txt ours.acc
  gmm-sum-accs --binary=false theirs.txt theirs.acc
  texts_near ours.txt theirs.txt 0.2
  both gmm-est --remove-low-count-gaussians=false --min-variance=1 theirs.mdl @.acc new-@.mdl
  same_likelihoods new-ours.mdl new-theirs.mdl 0.2
  both copy-transition-model new-@.mdl @.txt
  texts_near ours.txt theirs.txt 1e-5
}

@test "the same questions grow the same tree" {
  both acc-tree-stats --binary=false --ci-phones=1:2:3:4:5 "$MODEL" "$FEATS" "$ALI" @.txt
  texts_near ours.txt theirs.txt 0.02
  acc-tree-stats --ci-phones=1:2:3:4:5 --var-floor=1 "$MODEL" "$FEATS" "$ALI" stats
  cluster-phones stats "$LANG_DIR/phones/sets.int" questions.int
  both compile-questions "$LANG_DIR/topo" questions.int @.qst
  cmp ours.qst theirs.qst
  both build-tree --thresh=20 --max-leaves=60 stats "$LANG_DIR/phones/roots.int" @.qst "$LANG_DIR/topo" @.tree
  diff <(tree-info ours.tree) <(kaldi tree-info theirs.tree)

  # The leaves are numbered differently, but must divide the frames in the same way.
  both gmm-init-model --var-floor=1 @.tree stats "$LANG_DIR/topo" @.mdl
  both convert-ali "$MODEL" @.mdl @.tree "$ALI" ark:@.ali
  both ali-to-pdf @.mdl ark:@.ali ark,t:@.pdfs
  renumber() { awk '{ for (i = 2; i <= NF; i++) { if (!($i in id)) id[$i] = count++; print id[$i] } }' "$1"; }
  diff <(renumber ours.pdfs) <(renumber theirs.pdfs)
  kaldi gmm-init-model --var-floor=1 ours.tree stats "$LANG_DIR/topo" theirs.mdl
  same_likelihoods ours.mdl theirs.mdl 0.05
}

@test "converted alignments are Kaldi's" {
  for options in --frame-subsampling-factor={1,3,7} "--frame-subsampling-factor=3 --repeat-frames" --reorder=false; do
    # shellcheck disable=SC2086
    both convert-ali $options "$MODEL" "$FIXTURES/chain/0.trans_mdl" "$FIXTURES/chain/tree" "$ALI" ark:@.ali
    cmp ours.ali theirs.ali
  done
  both convert-ali --reorder=false "$MODEL" "$MODEL" "$TREE" "$ALI" ark:@.ali
  cmp ours.ali theirs.ali
  both ali-to-phones --ctm-output "$MODEL" ark:@.ali @.ctm
  cmp ours.ctm theirs.ctm
}
