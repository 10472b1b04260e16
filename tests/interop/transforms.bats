#!/usr/bin/env bats
# LDA, MLLT and fMLLR: our programs and Kaldi's on the same inputs, each reading what the other wrote.

load ../support/common

MODEL=$FIXTURES/tri1/final.mdl
FEATS=ark:$FIXTURES/tri1/input.ark
POST=ark:$FIXTURES/ali/post.ark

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

# Writes lat.ark, a raw lattice of many alignments per utterance, and their posteriors soft.ark.
soft_alignments() {
  kaldi gmm-latgen-faster --acoustic-scale=0.02 --beam=4 --lattice-beam=1 --determinize-lattice=false "$MODEL" \
    "ark:$FIXTURES/ali/train_graphs.fsts" "$FEATS" ark:lat.ark
  kaldi lattice-to-post --acoustic-scale=0.02 ark:lat.ark ark:soft.ark
}

# unsigned_rows MATRIX: as text, with each row's first value made positive.
unsigned_rows() {
  copy-matrix --binary=false "$1" - | tr -d '[]' | awk '{ sign = $1 < 0 ? -1 : 1; for (i = 1; i <= NF; i++) print sign * $i }'
}

@test "LDA finds Kaldi's directions, from either's statistics" {
  soft_alignments
  both acc-lda "$MODEL" "$FEATS" ark:soft.ark @.acc
  for options in "" "--remove-offset --within-class-factor=0.1"; do
    # shellcheck disable=SC2086
    est-lda --dim=5 $options --write-full-matrix=ours.full ours.mat theirs.acc theirs.acc
    # shellcheck disable=SC2086
    kaldi est-lda --dim=5 $options --write-full-matrix=theirs.full theirs.mat ours.acc
    texts_near <(unsigned_rows ours.mat) <(unsigned_rows theirs.mat) 1e-3
    texts_near <(unsigned_rows ours.full) <(unsigned_rows theirs.full) 2e-2
  done
}

@test "MLLT statistics and matrices agree" {
  both gmm-acc-mllt --binary=false --rand-prune=0 "$MODEL" "$FEATS" "$POST" @.txt
  texts_near ours.txt theirs.txt 20 # The largest are near a million.
  both gmm-acc-mllt --rand-prune=0 "$MODEL" "$FEATS" "$POST" @.macc
  for stats in ours.macc theirs.macc theirs.txt; do
    both est-mllt --binary=false @.mat $stats
    texts_near ours.mat theirs.mat 2e-3
  done
}

@test "transformed means agree" {
  for columns in 39 40; do
    awk -v n=$columns 'BEGIN { srand(1); print "["
      for (r = 0; r < 39; r++) { for (c = 0; c < n; c++) printf "%f ", (r == c) + (rand() - 0.5) / 50; print "" }
      print "]" }' >matrix
    both gmm-transform-means matrix "$MODEL" @.mdl
    both gmm-compute-likes @.mdl "ark:subset-feats --n=1 '$FEATS' ark:- |" ark,t:@.txt
    texts_near ours.txt theirs.txt 5e-3
  done
}

@test "transforms compose in every shape" {
  printf '[ 1 2\n 3 5 ]\n' >linear
  printf '[ 7 1 2\n 4 0 -3 ]\n' >affine
  for name in linear affine; do for key in a b; do echo "$key $(<$name)"; done >$name.ark; done
  printf 'a b\nb b\n' >utt2spk
  for second in linear affine; do
    for first in linear affine; do
      for flag in true false; do
        both compose-transforms --binary=false --b-is-affine=$flag $second $first @.txt
        cmp ours.txt theirs.txt
      done
    done
  done
  for arguments in "affine ark:linear.ark" "ark:affine.ark linear" "--utt2spk=ark:utt2spk ark:affine.ark ark:linear.ark"; do
    # shellcheck disable=SC2086
    both compose-transforms $arguments ark:@.ark
    cmp ours.ark theirs.ark
  done
}

@test "posteriors of lattices, of speech and of Gaussians agree" {
  soft_alignments
  for lattices in lat.ark "$FIXTURES/decode/lat.ark"; do
    both lattice-to-post --acoustic-scale=0.02 --lm-scale=0.5 "ark:$lattices" ark,t:@.txt ark,t:@.totals
    texts_near ours.txt theirs.txt 1e-4
    texts_near ours.totals theirs.totals 1e-3
  done
  for weight in 0.0 0.01; do
    for distribute in false true; do
      both weight-silence-post --distribute=$distribute $weight 1:2:3:4:5 "$MODEL" ark:soft.ark ark,t:@.txt
      texts_near ours.txt theirs.txt 1e-5
    done
  done
  both gmm-post-to-gpost "$MODEL" "$FEATS" "$POST" ark,t:@.txt
  texts_near ours.txt theirs.txt 1e-4
}

@test "fMLLR transforms agree, for every type and from either's Gaussian posteriors" {
  soft_alignments
  echo "speaker $(cut -d ' ' -f 1 "$FIXTURES/utt2spk" | tr '\n' ' ')" >spk2utt
  options=(--fmllr-min-count=100 --spk2utt=ark:spk2utt)
  for type in full diag offset none; do
    both gmm-est-fmllr "${options[@]}" --fmllr-update-type=$type "$MODEL" "$FEATS" ark:soft.ark ark,t:@.txt
    texts_near ours.txt theirs.txt 1e-2
  done
  # Per utterance; the first is too short.
  both gmm-est-fmllr --fmllr-min-count=100 --fmllr-update-type=diag "$MODEL" "$FEATS" "$POST" ark,t:@.txt
  texts_near ours.txt theirs.txt 1e-3
  both gmm-post-to-gpost "$MODEL" "$FEATS" ark:soft.ark ark:@.gpost
  gmm-est-fmllr-gpost "${options[@]}" "$MODEL" "$FEATS" ark:theirs.gpost ark,t:ours.txt
  kaldi gmm-est-fmllr-gpost "${options[@]}" "$MODEL" "$FEATS" ark:ours.gpost ark,t:theirs.txt
  texts_near ours.txt theirs.txt 1e-2

  sed 's/ .*/ speaker/' "$FIXTURES/utt2spk" >utt2spk
  both transform-feats --utt2spk=ark:utt2spk ark:ours.txt "$FEATS" ark,t:@.feats
  texts_near ours.feats theirs.feats 1e-3
}

@test "statistics of two kinds of features agree" {
  soft_alignments
  kaldi gmm-acc-stats-twofeats --binary=false "$MODEL" "$FEATS" "ark:$FIXTURES/feats/mfcc_cmvn.ark" ark:soft.ark theirs.acc
  gmm-acc-stats-twofeats "$MODEL" "$FEATS" "ark:$FIXTURES/feats/mfcc_cmvn.ark" ark:soft.ark ours.acc
  kaldi gmm-sum-accs --binary=false ours.txt ours.acc
  texts_near ours.txt theirs.acc 2e-2
}

@test "rescored lattices agree" {
  soft_alignments
  gmm-boost-silence --boost=3 1 "$MODEL" boosted.mdl
  for scale in 0 0.5; do
    both gmm-rescore-lattice --old-acoustic-scale=$scale boosted.mdl ark:lat.ark "$FEATS" ark:@.lat
    for side in ours theirs; do
      kaldi lattice-to-post --acoustic-scale=0.02 ark:$side.lat ark,t:$side.txt ark,t:$side.totals
    done
    texts_near ours.txt theirs.txt 1e-3
    texts_near ours.totals theirs.totals 1e-3
  done
}
