#!/usr/bin/env bats
# The i-vector programs beside real Kaldi's, on the same input.

load ../support/common

# Two speakers with six overlapping pieces of the fixture's recordings each, and a small extractor.
setup_file() {
  [[ -d $FIXTURES && -x ${JEBENA_KALDI:-}/bin/copy-feats ]] || return 0
  export DATA=$BATS_FILE_TMPDIR/data IE=$BATS_FILE_TMPDIR/extractor
  local steps=$ROOT/steps/online/nnet2
  mkdir "$DATA" && cd "$BATS_FILE_TMPDIR" || return
  copy-feats "ark:$FIXTURES/chain/input.ark" "ark,scp:$PWD/whole.ark,whole.scp"
  awk '{ for (i = 0; i < 4; i++) printf "s%d-u%d%d %s[%d:%d]\n", i % 2, NR, i, $2, 4 * i, 80 + 5 * i }' whole.scp |
    sort >data/feats.scp
  awk '{ print $1, substr($1, 1, 2) }' data/feats.scp >data/utt2spk
  utt2spk_to_spk2utt.pl data/utt2spk >data/spk2utt
  printf '%s\n' --cmn-window=150 --speaker-frames=60 --global-frames=40 >cmvn.conf
  "$steps/get_pca_transform.sh" --dim 8 --subsample 1 --splice-opts "--left-context=2 --right-context=1" data pca
  "$steps/train_diag_ubm.sh" --nj 1 --num-iters 1 --online-cmvn-config cmvn.conf data 6 pca ubm
  "$steps/train_ivector_extractor.sh" --ivector-dim 24 --num-iters 1 --gaussian-min-count 1 data ubm extractor
  "$steps/extract_ivectors_online.sh" --nj 1 data extractor ivectors
  splice-feats --left-context=2 --right-context=1 scp:data/feats.scp ark:- | transform-feats pca/final.mat ark:- ark:feats.ark
  export FEATS=ark:$PWD/feats.ark CONF=$PWD/ivectors/conf/ivector_extractor.conf
}

setup() {
  need_shared
  need_kaldi
  enter_test_folder
}

# agree TOLERANCE PROGRAM ARG...: both toolkits print the same.
agree() {
  "${@:2}" >ours 2>ours.log
  kaldi "${@:2}" >theirs 2>theirs.log
  texts_near ours theirs "$1"
}

# logged FILE PATTERN: the number after it.
logged() { sed -En "s/.*$2 ([-+.e0-9]+).*/\1/p" "$1" | tail -n 1; }

@test "online normalisation, sums of matrices and scaled posteriors" {
  cmvn=("$IE/global_cmvn.stats" "scp:$DATA/feats.scp" "ark,t:-")
  agree 0.001 apply-cmvn-online "${cmvn[@]}"
  agree 0.001 apply-cmvn-online --config="$IE/online_cmvn.conf" --spk2utt="ark:$DATA/spk2utt" "${cmvn[@]}"
  agree 0.001 apply-cmvn-online --cmn-window=30 --speaker-frames=20 --global-frames=5 --norm-vars --skip-dims=0:3 \
    --spk2utt="ark:$DATA/spk2utt" "${cmvn[@]}"
  printf 'a [ 1 2\n 3 4 ]\nb [ 5 6\n 7 9 ]\n' >table
  echo '[ 1 2 ]' >first
  echo '[ 4 8 ]' >second
  agree 0 matrix-dim ark:table
  agree 0 matrix-dim first
  agree 0 matrix-sum --binary=false ark:table -
  agree 0 matrix-sum --scale1=2 --scale2=-0.5 ark:table ark:table ark:table ark,t:-
  agree 0 matrix-sum --binary=false --average first second -
  agree 0.000001 scale-post "ark:$FIXTURES/decode/post.ark" 0.2 ark,t:-
  awk '{ print $1, NR - 1 }' "$FIXTURES/text" >scales
  agree 0.000001 scale-post "ark:$FIXTURES/decode/post.ark" ark:scales ark,t:-
}

@test "principal components, up to their signs" {
  for options in '--dim=5 --normalize-mean --normalize-variance' --dim=3; do
    # shellcheck disable=SC2086  # Several options.
    set -- est-pca --binary=false $options "scp:$DATA/feats.scp" -
    "$@" | tr -d - >ours
    kaldi "$@" | tr -d - >theirs
    texts_near ours theirs 0.0001
  done
}

@test "Gaussians are selected, weighed and re-estimated alike" {
  agree 0 gmm-global-info "$IE/final.dubm"
  agree 0.0001 gmm-global-to-fgmm --binary=false "$IE/final.dubm" -
  agree 0 gmm-gselect --n=4 "$IE/final.dubm" "$FEATS" ark,t:-
  cp theirs four
  set -- gmm-gselect --n=2 --gselect=ark:four "$IE/final.dubm" "$FEATS"
  "$@" ark:two
  kaldi "$@" ark:- | cmp - two
  agree 0.0001 gmm-global-get-post --n=3 --min-post=0.025 "$IE/final.dubm" "$FEATS" ark,t:-
  feat-to-len "$FEATS" ark,t:- | awk '{ printf "%s [", $1; for (t = 0; t < $2; t++) printf " %s", t % 3 / 2; print " ]" }' >weights
  for option in --gselect=ark:two --weights=ark:weights; do
    gmm-global-acc-stats "$option" "$IE/final.dubm" "$FEATS" ours.acc 2>ours.log
    kaldi gmm-global-acc-stats "$option" "$IE/final.dubm" "$FEATS" theirs.acc 2>theirs.log
    near "$(logged ours.log 'per frame =')" "$(logged theirs.log 'per frame =')" 0.001
    # Each toolkit adds up and uses the other's statistics.
    gmm-global-est --binary=false "$IE/final.dubm" "gmm-global-sum-accs - theirs.acc theirs.acc |" ours
    kaldi gmm-global-est --binary=false "$IE/final.dubm" "gmm-global-sum-accs - ours.acc ours.acc |" theirs
    texts_near ours theirs 0.02
  done
  agree 0.02 gmm-global-est --binary=false --update-flags=mw "$IE/final.dubm" theirs.acc -
  [[ $(gmm-global-est --mix-up=9 "$IE/final.dubm" ours.acc - | kaldi gmm-global-info -) == 'number of gaussians 9'* ]]
}

@test "a UBM trained from features fits them as well as Kaldi's" {
  set -- gmm-global-init-from-feats --num-gauss=8 --num-gauss-init=4 --num-iters=8 --num-frames=900 "$FEATS"
  "$@" ours.dubm
  kaldi "$@" theirs.dubm
  for who in ours theirs; do kaldi gmm-global-acc-stats $who.dubm "$FEATS" /dev/null 2>$who.log; done
  # The starts are random, and so is the optimum that each finds.
  awk "BEGIN { exit $(logged ours.log 'per frame =') < $(logged theirs.log 'per frame =') - 0.4 }"
  diff <(gmm-global-info ours.dubm) <(gmm-global-info theirs.dubm)
}

@test "an iteration of extractor training gains what Kaldi's does" {
  gmm-global-get-post --n=3 "$IE/final.dubm" "$FEATS" ark:post
  kaldi gmm-global-to-fgmm "$IE/final.dubm" full
  # The first column is the mean; the others are random.
  agree 0.0001 ivector-extractor-init --binary=false --use-weights=false --ivector-dim=1 full -
  kaldi ivector-extractor-init --binary=false --use-weights=false --ivector-dim=4 full 0.ie
  accumulate="ivector-extractor-acc-stats --num-threads=2 0.ie $FEATS ark:post - |"
  ivector-extractor-sum-accs --parallel=true "$accumulate" "$accumulate" ours.acc
  kaldi ivector-extractor-sum-accs --parallel=true "$accumulate" "$accumulate" theirs.acc
  set -- --gaussian-min-count=300 --variance-floor-factor=0.7 0.ie
  ivector-extractor-est "$@" theirs.acc ours.ie 2>ours.log
  kaldi ivector-extractor-est "$@" ours.acc theirs.ie 2>theirs.log
  grep -q 'are not updated' ours.log
  for figure in 'training data was' 'improvement per frame was'; do
    near "$(logged ours.log "$figure")" "$(logged theirs.log "$figure")" 0.001
  done
  for who in ours theirs; do
    kaldi ivector-extractor-acc-stats $who.ie "$FEATS" ark:post - | kaldi ivector-extractor-est $who.ie - /dev/null 2>$who.log
  done
  near "$(logged ours.log 'training data was')" "$(logged theirs.log 'training data was')" 0.0001
  # An axis of the i-vectors may point either way, and the axes differ by a slight turn, which changes no likelihood.
  for who in ours theirs; do kaldi ivector-extractor-copy --binary=false $who.ie - | sed 's/ -/ /g' >$who; done
  texts_near ours theirs 0.01
}

@test "online i-vectors are Kaldi's" {
  tables=("ark:$DATA/spk2utt" "scp:$DATA/feats.scp" "ark,t:-")
  agree 0.001 ivector-extract-online2 --config="$CONF" "${tables[@]}"
  agree 0.001 ivector-extract-online2 --config="$CONF" --max-count=5 --max-remembered-frames=100 --ivector-period=7 \
    --online-cmvn-iextractor=true --repeat=true "${tables[@]}"
  feat-to-len "$FEATS" ark,t:- | awk '{ printf "%s [", $1; for (t = 1; t < $2; t++) printf " %s", t % 3 / 2; print " ]" }' >weights
  agree 0.001 ivector-extract-online2 --config="$CONF" --frame-weights-rspecifier=ark:weights --length-tolerance=1 "${tables[@]}"
}

@test "a network with i-vectors, trained by either toolkit, decodes alike in both" {
  chain=$FIXTURES/chain input=ark:$FIXTURES/chain/input.ark
  awk '{ print "speaker-" $1, $1 }' "$FIXTURES/text" >spk2utt
  ivector-extract-online2 --config="$CONF" ark:spk2utt "$input" ark:ours.ivectors
  kaldi ivector-extract-online2 --config="$CONF" ark:spk2utt "$input" ark:theirs.ivectors
  cat >xconfig <<EOF
input name=ivector dim=24
input name=input dim=40
batchnorm-component name=normal input=Append(-1,0,1,ReplaceIndex(ivector,t,0))
relu-batchnorm-layer name=tdnn1 dim=64
relu-batchnorm-layer name=tdnn2 dim=64 input=Append(-3,0,3)
output-layer name=output include-log-softmax=false dim=$(tree-info "$chain/tree" | sed -n 's/^num-pdfs //p')
EOF
  nnet3-xconfig-to-configs --xconfig-file=xconfig --config-dir=.
  nnet3-init final.config - | nnet3-copy --learning-rate=0.005 - 0.raw
  nnet3-chain-get-egs --num-frames=90 --left-context=4 --right-context=4 --frame-subsampling-factor=3 \
    --online-ivectors=ark:ours.ivectors --online-ivector-period=10 "$chain/normalization.fst" "$input" \
    "ark:$FIXTURES/egs/supervision.ark" ark:- | nnet3-chain-merge-egs --minibatch-size=1:8 ark:- ark:minibatch
  for _ in {1..30}; do cat minibatch; done >egs
  nnet3-chain-train 0.raw "$chain/den.fst" ark:egs ours.raw
  kaldi nnet3-chain-train --use-gpu=no 0.raw "$chain/den.fst" ark:egs theirs.raw

  set -- --frame-subsampling-factor=3 --online-ivector-period=10
  for trainer in ours theirs; do
    nnet3-am-init "$chain/0.trans_mdl" $trainer.raw final.mdl
    decode=(--acoustic-scale=1.0 --allow-partial final.mdl "$FIXTURES/decode/HCLG.fst" "$input" ark:/dev/null "ark,t:-")
    nnet3-latgen-faster "$@" --online-ivectors=ark:ours.ivectors "${decode[@]}" >ours
    kaldi nnet3-latgen-faster "$@" --online-ivectors=ark:theirs.ivectors "${decode[@]}" >theirs
    diff ours theirs
    (($(wc -w <ours) > 6))
  done
  for chunk in 50 7 140; do
    agree 0.002 nnet3-compute --use-gpu=no "$@" --frames-per-chunk=$chunk --online-ivectors=ark:ours.ivectors ours.raw "$input" ark,t:-
  done
  awk '{ printf "%s [", $1; for (d = 0; d < 24; d++) printf " %s", (d + NR) % 3; print " ]" }' spk2utt >by_speaker
  spk2utt_to_utt2spk.pl spk2utt >utt2spk
  agree 0.002 nnet3-compute --use-gpu=no "$1" --ivectors=ark:by_speaker --utt2spk=ark:utt2spk ours.raw "$input" ark,t:-
}
