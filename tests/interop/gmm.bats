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

@test "merging Gaussians agrees" {
  echo "[ $(seq -s ' ' 100 "$((99 + $(am-info "$MODEL" | awk '/pdfs/ { print $NF }')))") ]" >occs
  both gmm-mixup --mix-down=2000 "$MODEL" occs @.mdl
  diff <(gmm-info ours.mdl) <(kaldi gmm-info theirs.mdl)
  same_likelihoods ours.mdl theirs.mdl 0.01
}

@test "alignments are Kaldi's, and careful ones fail on the same audio" {
  graphs=ark:$FIXTURES/ali/train_graphs.fsts
  search=(--acoustic-scale=0.1 --self-loop-scale=0.1 --beam=10 --retry-beam=20)
  # The second utterance is spoken twice.
  copy-feats "$FEATS" ark,t:- |
    awk '/\[/ { n++; print; next } n != 2 { print; next } { last = sub(/\]/, ""); rows = rows $0 "\n" }
      last { print rows rows "]" }' >feats
  for careful in false true; do
    both gmm-align-compiled "${search[@]}" --careful=$careful "$MODEL" "$graphs" ark:feats ark,t:@.$careful
    cmp ours.$careful theirs.$careful
  done
  [[ $(wc -l <ours.false) == 3 && $(wc -l <ours.true) == 2 ]]
}

@test "equal alignments are as long and as even as Kaldi's, and say the same words" {
  both align-equal-compiled "ark:$FIXTURES/ali/train_graphs.fsts" "$FEATS" ark,t:@.ali
  # The paths are random.
  diff <(awk '{ print $1, NF }' ours.ali) <(awk '{ print $1, NF }' theirs.ali)
  for who in ours theirs; do
    kaldi linear-to-nbest ark:$who.ali "ark:$FIXTURES/ali/text.int" '' '' ark:- |
      kaldi lattice-align-words "$LANG_DIR/phones/word_boundary.int" "$MODEL" ark:- ark:- |
      kaldi nbest-to-ctm ark:- - | cut -d' ' -f1,5 >$who.words
    # The longest run of one self-loop is at most one frame longer than the shortest.
    awk '{ least = 1e9; most = run = 0
      for (i = 2; i <= NF; i++) if ($i == $(i + 1)) run++; else if (run) {
        if (run < least) least = run; if (run > most) most = run; run = 0 }
      if (most - least > 1) exit 1 }' $who.ali
  done
  cmp ours.words theirs.words
}

@test "summaries, posteriors, summed statistics and copies are Kaldi's" {
  diff <(am-info "$MODEL") <(kaldi am-info "$MODEL")
  both ali-to-post "$ALI" ark:@.post
  cmp ours.post theirs.post
  both copy-int-vector "$ALI" ark,t:@.txt
  cmp ours.txt theirs.txt
  kaldi acc-tree-stats "$MODEL" "$FEATS" "$ALI" stats
  both sum-tree-stats --binary=false @.txt stats stats
  texts_near ours.txt theirs.txt 0.02
}

@test "phones are clustered into a hierarchy that is as good as Kaldi's" {
  kaldi acc-tree-stats --var-floor=1 "$MODEL" "$FEATS" "$ALI" stats
  both cluster-phones stats "$LANG_DIR/phones/sets.int" @.int
  for who in ours theirs; do
    kaldi compile-questions "$LANG_DIR/topo" $who.int $who.qst
    kaldi build-tree --verbose=1 --thresh=1 --max-leaves=60 stats "$LANG_DIR/phones/roots.int" $who.qst "$LANG_DIR/topo" tree 2>&1 |
      sed -n 's/.*just phones that were split, improvement is \([^ ]*\).*/\1/p' >$who.gain
  done
  texts_near ours.gain theirs.gain 0.1
  build-tree --verbose=1 --thresh=1 --max-leaves=60 stats "$LANG_DIR/phones/roots.int" theirs.qst "$LANG_DIR/topo" tree 2>&1 |
    sed -n 's/.*just phones that were split, improvement is \([^ ]*\).*/\1/p' >logged
  texts_near logged theirs.gain 0.01
}

@test "decoding gives Kaldi's words and alignments, from a file or a pipe" {
  mkgraph.sh "$LANG_DIR" "$FIXTURES/tri1" graph
  both gmm-latgen-faster --acoustic-scale=0.0833 "$MODEL" graph/HCLG.fst "$FEATS" ark:@.lat ark:@.words ark:@.ali
  cmp ours.words theirs.words
  cmp ours.ali theirs.ali
  gmm-latgen-faster --acoustic-scale=0.0833 "$MODEL" "$JEBENA_KALDI/bin/fstconvert --fst_type=vector graph/HCLG.fst |" \
    "$FEATS" ark:- | cmp - ours.lat
}
