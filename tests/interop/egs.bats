#!/usr/bin/env bats
# Chain graphs, examples and the input LDA, against real Kaldi.

load ../support/common

setup() {
  need_shared
  need_kaldi
  set -o pipefail
  cd "$BATS_TEST_TMPDIR" || return
  ln -s "$FIXTURES"/{ali,chain,decode,egs,lang,tri1} .
}

ours() { "$@"; }

# objective EGS [DEN]: Kaldi's chain objective for the fixture model.
objective() {
  kaldi nnet3-chain-compute-prob --leaky-hmm-coefficient=0.1 chain/final.mdl "${2:-chain/den.fst}" "ark:$1" 2>&1 |
    sed -n "s/.*log-probability for 'output' is \([^ ]*\).*/\1/p"
}

same_objective() { near "$(objective ours.out)" "$(objective kaldi.out)" 1e-5; }
count_of() { kaldi fstinfo "$2" | awk -v what="$1" '$1 == "#" && $3 == what { print $4 }'; }

# The minimal acceptor of the one supervision in a text archive.
supervision_fst() {
  grep '^[0-9]' "$1" | kaldi fstcompile | kaldi fstdeterminize | kaldi fstminimize
}

@test "shifted and trimmed examples are Kaldi's, and Kaldi reads our binary ones" {
  for who in ours kaldi; do
    $who nnet3-chain-copy-egs --frame-shift=2 ark:egs/cegs.ark ark,t:$who.shifted
    $who nnet3-chain-copy-egs --left-context=5 --right-context=7 ark:egs/cegs.ark ark:- |
      kaldi nnet3-chain-copy-egs ark:- ark,t:$who.trimmed
  done
  cmp ours.shifted kaldi.shifted
  cmp ours.trimmed kaldi.trimmed
}

@test "a minibatch has Kaldi's rows, weights and objective" {
  nnet3-chain-merge-egs --minibatch-size=40 ark:egs/cegs.ark ark:ours.out
  cp egs/merged.ark kaldi.out
  same_objective
  for who in ours kaldi; do kaldi nnet3-chain-copy-egs ark:$who.out ark,t:- | grep -v '^[0-9]' >$who.txt; done
  cmp ours.txt kaldi.txt
}

@test "the topology and the denominator are Kaldi's" {
  chain-gen-topo "$(<lang/phones/nonsilence.csl)" "$(<lang/phones/silence.csl)" | cmp - chain/topo
  both chain-make-den-fst chain/{tree,0.trans_mdl,phone_lm.fst} @.den @.normalization
  (($(count_of arcs ours.den) <= $(count_of arcs theirs.den)))
  near "$(objective egs/merged.ark ours.den)" "$(objective egs/merged.ark theirs.den)" 5e-4
}

@test "the phone LM is Kaldi's" {
  kaldi ali-to-phones tri1/final.mdl ark:ali/ali.ark ark:phones
  for who in ours kaldi; do $who chain-est-phone-lm ark:phones $who.fst; done
  kaldi fstequivalent ours.fst kaldi.fst
}

@test "supervision from alignments is Kaldi's, for biphones and for three-state triphones" {
  tail -1 ali/phones.txt >phones
  for setting in "3 chain/tree chain/0.trans_mdl" "1 tri1/tree tri1/final.mdl"; do
    read -r factor tree model <<<"$setting"
    for who in ours kaldi; do
      $who chain-get-supervision --frame-subsampling-factor="$factor" --left-tolerance=2 --right-tolerance=4 \
        "$tree" "$model" ark:phones ark,t:$who.txt
      supervision_fst $who.txt >$who.fst
    done
    kaldi fstequivalent ours.fst kaldi.fst
  done
}

@test "examples from lattices have Kaldi's objective" {
  for who in ours kaldi; do
    $who lattice-align-phones --replace-output-symbols=true chain/0.trans_mdl ark:decode/lat.ark ark:$who.lats
    $who chain-get-supervision --lattice-input=true --frame-subsampling-factor=3 chain/{tree,0.trans_mdl} \
      ark:egs/phone_lats.ark ark:$who.sup
    $who nnet3-chain-get-egs --left-context=14 --right-context=14 --frame-subsampling-factor=3 --num-frames=-1 \
      chain/normalization.fst ark:chain/input.ark ark:$who.sup ark:$who.out
  done
  kaldi lattice-equivalent ark:ours.lats ark:kaldi.lats
  same_objective
}

@test "either normalises the other's chunks alike" {
  for maker in ours kaldi; do
    $maker nnet3-chain-get-egs --left-context=14 --right-context=14 --frame-subsampling-factor=3 --num-frames=60,45 \
      ark:chain/input.ark ark:egs/supervision.ark ark:chunks
    for who in ours kaldi; do $who nnet3-chain-normalize-egs chain/normalization.fst ark:chunks ark:$who.out; done
    same_objective
  done
}

@test "the feature transform is Kaldi's but for the signs of its rows" {
  kaldi acc-lda tri1/final.mdl "ark:$FIXTURES/feats/mfcc.ark" ark:ali/post.ark stats
  sum-lda-accs --binary=false sum.txt stats stats
  kaldi sum-lda-accs --binary=false theirs.txt stats stats
  texts_near sum.txt theirs.txt 0.5
  sum-lda-accs sum sum.txt
  kaldi nnet-get-feature-transform --binary=false --max-singular-value=0.3 kaldi.mat sum.txt sum
  nnet-get-feature-transform --binary=false --max-singular-value=0.3 ours.mat stats
  texts_near <(sed 's/ -/ /g' ours.mat) <(sed 's/ -/ /g' kaldi.mat) 2e-3
}

@test "shuffles and subsets hold whole examples, as many as Kaldi's" {
  # One line for each example, in the order of their keys.
  contents() { kaldi nnet3-chain-copy-egs "ark:$1" ark,t:- | tr -d '\n' | sed 's,</Nnet3ChainEg> *,\n,g' | sort; }
  both nnet3-chain-shuffle-egs --srand=3 --buffer-size=10 ark:egs/cegs.ark ark:@.out
  contents theirs.out >all
  contents ours.out | cmp - all
  run ! cmp -s ours.out egs/cegs.ark
  both nnet3-chain-subset-egs --n=7 ark:egs/cegs.ark ark:@.out
  for who in ours theirs; do [[ $(contents $who.out | uniq | comm -12 - all | wc -l) == 7 ]]; done
}

our_objective() {
  nnet3-chain-compute-prob --leaky-hmm-coefficient=0.1 chain/final.mdl chain/den.fst "ark:$1" 2>&1 |
    sed -n "s/.*log-probability for 'output' is \([^ ]*\).*/\1/p"
}

@test "unconstrained examples have Kaldi's objective, in its trainer and in ours" {
  copy-feats ark:chain/input.ark ark,scp:feats.ark,feats.scp
  for who in ours kaldi; do
    $who chain-get-supervision --lattice-input=true --frame-subsampling-factor=3 --convert-to-pdfs=false --lm-scale=0.5 \
      chain/{tree,0.trans_mdl} ark:egs/phone_lats.ark ark:$who.sup
    cut=(nnet3-chain-get-egs --transition-model=chain/0.trans_mdl --left-context=14 --right-context=14 --frame-subsampling-factor=3)
    $who "${cut[@]}" --num-frames=-1 chain/normalization.fst ark:chain/input.ark ark:$who.sup ark:$who.out
    # Chunks of one frame more than half of this utterance can lie in one way only.
    frames=$(feat-to-len ark:chain/input.ark ark,t:- | awk 'NR == 2 { print int($2 / 6) * 3 + 3 }')
    $who "${cut[@]}" --num-frames="$frames" "scp:sed -n 2p feats.scp |" ark:$who.sup ark:$who.chunks
  done
  same_objective
  for who in ours kaldi; do
    $who nnet3-chain-normalize-egs chain/normalization.fst ark:$who.chunks ark:- |
      $who nnet3-chain-merge-egs --minibatch-size=2 ark:- ark:$who.out
  done
  same_objective
  near "$(our_objective kaldi.out)" "$(objective kaldi.out)" 1e-5

  echo 'input-node name=input dim=40
output-node name=output input=input' | nnet3-init - init.raw
  for who in ours kaldi; do $who nnet3-chain-acc-lda-stats --binary=false init.raw ark:ours.chunks $who.lda; done
  texts_near ours.lda kaldi.lda 1
}

@test "end-to-end examples have Kaldi's objective, and the full biphone tree its size" {
  compile-train-graphs chain/{tree,0.trans_mdl} lang/L.fst ark:ali/text.int ark:graphs
  # Kaldi's takes only the lengths that it is told of.
  copy-feats ark:chain/input.ark ark,scp:feats.ark,whole.scp
  feat-to-len scp:whole.scp ark,t:- | awk '{ print int($2 / 3) * 3 }' >lengths
  paste whole.scp lengths | awk '{ print $1, $2 "[0:" $3 - 1 "]" }' | copy-feats scp:- ark:cut.ark
  for who in ours kaldi; do
    $who nnet3-chain-e2e-get-egs --left-context=14 --right-context=14 --frame-subsampling-factor=3 --compress=false \
      --num-frames="$(paste -sd , lengths)" chain/normalization.fst ark:cut.ark ark:graphs chain/0.trans_mdl ark:$who.out
    $who gmm-init-biphone --shared-phones=lang/phones/sets.int chain/topo 3 $who.mdl $who.tree
  done
  same_objective
  near "$(our_objective kaldi.out)" "$(objective kaldi.out)" 1e-5
  diff <(kaldi gmm-info ours.mdl) <(kaldi gmm-info kaldi.mdl)
}

@test "a subset of no examples is an empty file, as Kaldi's get_egs.sh expects" {
  both nnet3-chain-subset-egs --n=0 ark:egs/cegs.ark ark:@.out
  cmp ours.out theirs.out
}
