#!/usr/bin/env bats
# Networks and chain training beside real Kaldi.

load ../support/common

setup() {
  need_shared
  need_kaldi
  enter_test_folder
  CHAIN=$FIXTURES/chain
}

objective() { nnet3-select-jobs "$1" | cut -d' ' -f1; }

# same_outputs NNET: both toolkits compute the same from the fixture's features.
same_outputs() {
  nnet3-compute --frame-subsampling-factor=3 "$1" "ark:$CHAIN/input.ark" ark,t:ours
  kaldi nnet3-compute --use-gpu=no --frame-subsampling-factor=3 "$1" "ark:$CHAIN/input.ark" ark,t:theirs
  texts_near ours theirs 0.001
}

@test "editing and averaging give Kaldi's models" {
  edit=(--binary=false --learning-rate=0.01 --scale=0.5 '--edits=set-learning-rate name=tdnnf*.linear learning-rate=2')
  nnet3-am-copy "${edit[@]}" "$CHAIN/final.mdl" ours
  kaldi nnet3-am-copy "${edit[@]}" "$CHAIN/final.mdl" theirs
  texts_near ours theirs 0.00001
  both nnet3-copy "${edit[@]}" "$CHAIN/step1.raw" @
  texts_near ours theirs 0.00001
  kaldi nnet3-copy "$CHAIN/final.mdl" final.raw
  nnet3-average --weights=3:1 final.raw "$CHAIN/step1.raw" ours.raw
  kaldi nnet3-average --weights=3:1 final.raw "$CHAIN/step1.raw" theirs.raw
  nnet3-compute ours.raw "ark:$CHAIN/input.ark" ark,t:ours
  nnet3-compute theirs.raw "ark:$CHAIN/input.ark" ark,t:theirs
  texts_near ours theirs 0.001
  diff <(nnet3-am-info "$CHAIN/final.mdl" | grep -v '^component ') <(grep -v '^component ' "$CHAIN/final.info.txt")
}

@test "each reads the other's networks of every supported component, in both forms" {
  cat >config <<'EOF'
input-node name=input dim=40
component name=a type=AffineComponent input-dim=80 output-dim=8 param-stddev=0.01 orthonormal-constraint=1
component-node name=a component=a input=Append(Offset(input, -2), input)
component name=b type=NormalizeComponent dim=8 target-rms=0.5
component-node name=b component=b input=a
component name=c type=GeneralDropoutComponent dim=8 dropout-proportion=0.2 continuous=true
component-node name=c component=c input=b
dim-range-node name=d input-node=c dim-offset=2 dim=4
component name=e type=TdnnComponent input-dim=12 output-dim=8 time-offsets=-3,1 learning-rate-factor=2
component-node name=e component=e input=Append(d, Sum(Scale(-0.5, a), Offset(c, 1), b))
component name=f type=RectifiedLinearComponent dim=8 self-repair-lower-threshold=0.1
component-node name=f component=f input=e
component name=g type=LinearComponent input-dim=8 output-dim=5
component-node name=g component=g input=f
component name=h type=LogSoftmaxComponent dim=5
component-node name=h component=h input=g
output-node name=output input=h
EOF
  for binary in true false; do
    nnet3-init --binary=$binary config ours.raw
    same_outputs ours.raw
    kaldi nnet3-copy --binary=$binary ours.raw theirs.raw
    same_outputs theirs.raw
  done
}

@test "a command from Kaldi's logs runs as it stands, and trains a fresh network as far as Kaldi does" {
  mkdir -p exp/chain/tdnn/egs
  cp "$CHAIN/den.fst" exp/chain/tdnn
  for _ in {1..32}; do cat "$FIXTURES/egs/cegs.ark"; done >exp/chain/tdnn/egs/cegs.5.ark
  grep -v '^fixed-affine' "$CHAIN/network.xconfig" | sed 's/name=tdnn1/& input=Append(-1,0,1)/' >xconfig
  nnet3-xconfig-to-configs --xconfig-file=xconfig --config-dir=.
  nnet3-init final.config - | nnet3-am-init "$CHAIN/0.trans_mdl" - exp/chain/tdnn/1.mdl
  command=(nnet3-chain-train --apply-deriv-weights=False --l2-regularize=5e-05 --leaky-hmm-coefficient=0.1
    --read-cache=exp/chain/tdnn/cache.1 --xent-regularize=0.1 --print-interval=10 --momentum=0.0
    --max-param-change=2.0 --backstitch-training-scale=0.0 --backstitch-training-interval=1
    --l2-regularize-factor=0.333333333333 --srand=1
    "nnet3-am-copy --raw=true --learning-rate=0.00299703421811 --scale=1.0 exp/chain/tdnn/1.mdl - |"
    exp/chain/tdnn/den.fst
    "ark,bg:nnet3-chain-copy-egs --frame-shift=2 ark:exp/chain/tdnn/egs/cegs.5.ark ark:- | nnet3-chain-shuffle-egs --buffer-size=5000 --srand=1 ark:- ark:- | nnet3-chain-merge-egs --minibatch-size=128 ark:- ark:- |"
    exp/chain/tdnn/2.2.raw)
  kaldi "${command[0]}" --use-gpu=no "${command[@]:1}" 2>kaldi.log
  run.pl --gpu 1 exp/chain/tdnn/log/train.1.2.log "${command[@]}"
  ours=$(objective exp/chain/tdnn/log/train.1.2.log) theirs=$(objective kaldi.log)
  echo "# objective $ours; Kaldi $theirs" >&3
  near "$ours" "$theirs" "$(awk "BEGIN { print -0.15 * $theirs }")"

  same_outputs exp/chain/tdnn/2.2.raw
  scoring=(--leaky-hmm-coefficient=0.1 exp/chain/tdnn/2.2.raw "$CHAIN/den.fst" "ark:$FIXTURES/egs/merged.ark")
  nnet3-chain-compute-prob "${scoring[@]}" 2>ours.log
  kaldi nnet3-chain-compute-prob "${scoring[@]}" 2>theirs.log
  near "$(sed -n "s/.*'output' is \([^ ]*\).*/\1/p" ours.log)" "$(sed -n "s/.*'output' is \([^ ]*\).*/\1/p" theirs.log)" 0.0001
}

@test "decoding gives Kaldi's transcripts" {
  nnet3-latgen-faster --frame-subsampling-factor=3 --acoustic-scale=1.0 --beam=15 --lattice-beam=8 "$CHAIN/final.mdl" \
    "$FIXTURES/decode/HCLG.fst" "ark:$CHAIN/input.ark" ark:- | kaldi lattice-best-path ark:- ark,t:words
  diff words "$FIXTURES/decode/best.words.int"
}

@test "the progress between two networks, and the summaries of activations, are Kaldi's" {
  norms() { sed -n 's/.*\(are \[.*\)/\1/p' | tr : ' '; }
  nnet3-show-progress --use-gpu=no "$CHAIN"/{final.mdl,step1.raw} 2>&1 | norms >ours
  kaldi nnet3-show-progress --use-gpu=no "$CHAIN"/{final.mdl,step1.raw} 2>&1 | norms >theirs
  texts_near ours theirs 0.001
  averages() { grep -o 'value-avg=.*' | tr '(),=]' ' '; }
  nnet3-info "$CHAIN/step1.raw" | grep Rectified | averages >ours
  kaldi nnet3-info "$CHAIN/step1.raw" | grep Rectified | sed 's/, oderiv.*//' | averages >theirs
  texts_near ours theirs 0.006
}

@test "neither build claims a GPU without its CUDA code" {
  JEBENA_GPU_MODULE='' run -1 cuda-compiled
  run -1 kaldi cuda-compiled
}

@test "new networks and acoustic models have Kaldi's shape" {
  grep -v 'type=FixedAffine' "$CHAIN/final.config" >config
  echo 'component name=lda type=NoOpComponent dim=120' >>config
  both nnet3-init --srand=1 config @.raw
  # The parameters are random, with the same spread.
  shape() { kaldi nnet3-info "$1" | sed -e 's/, [a-z-]*-\(row\|col\)-norms=[^]]*]//g' -e 's/, bias-{[^ ]*//' | tr '=,' ' '; }
  texts_near <(shape ours.raw) <(shape theirs.raw) 0.003
  both nnet3-am-init "$CHAIN"/{tree,topo} ours.raw @.mdl
  kaldi nnet3-am-copy ours.mdl - | cmp - theirs.mdl
  diff <(nnet3-am-info theirs.mdl | head -n 9) <(kaldi nnet3-am-info theirs.mdl | head -n 9)
}

@test "combination picks the models that Kaldi picks" {
  kaldi nnet3-copy --scale=0.5 "$CHAIN/final.mdl" worse.raw
  kaldi nnet3-chain-subset-egs --n=8 "ark:$FIXTURES/egs/cegs.ark" ark:- |
    kaldi nnet3-chain-merge-egs --minibatch-size=8 ark:- ark:egs
  both nnet3-chain-combine --use-gpu=no --leaky-hmm-coefficient=0.1 "$CHAIN/den.fst" worse.raw "$CHAIN"/{step1.raw,final.mdl} \
    ark:egs @.raw 2>log
  sed -n 's/.*Combining \([0-9]* nnets\)/\1/p' log >lines
  texts_near <(head -n 1 lines) <(tail -n +2 lines) 0.001
  for who in ours theirs; do nnet3-compute $who.raw "ark:$CHAIN/input.ark" ark,t:$who; done
  texts_near ours theirs 0.01
}

@test "statistics for the input LDA agree" {
  printf '%s\n' 'input-node name=input dim=40' 'output-node name=output input=Append(Offset(input, -1), input)' |
    kaldi nnet3-init - init.raw
  both nnet3-chain-acc-lda-stats --rand-prune=0 init.raw "ark:$FIXTURES/egs/cegs.ark" @.acc
  for who in ours theirs; do kaldi nnet-get-feature-transform --binary=false --dim=5 $who.mat $who.acc; done
  texts_near <(sed 's/ -/ /g' ours.mat) <(sed 's/ -/ /g' theirs.mat) 0.005
}

@test "SpecAugment and delta layers load in Kaldi, and give its outputs" {
  cat >network.xconfig <<'EOF'
input name=input dim=40
spec-augment-layer name=masks
delta-layer name=delta
output-layer name=output dim=5 param-stddev=0.01
EOF
  nnet3-xconfig-to-configs --xconfig-file=network.xconfig --config-dir=.
  nnet3-init final.config - | nnet3-copy --prepare-for-test=true --binary=false - - |
    sed '/BatchNormComponent/{s/<Count> 0/<Count> 1/;n;s/ 0/ 1/g}' >ours.raw
  same_outputs ours.raw
  kaldi nnet3-copy ours.raw theirs.raw
  same_outputs theirs.raw
  [[ $(nnet3-info theirs.raw | grep -c 'context: 2') == 2 ]]
}
