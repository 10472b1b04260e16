#!/usr/bin/env bats
# Kaldi's convolutional, recurrent and attention networks, and its chain2 programs, beside real Kaldi.

load ../support/common

setup() {
  need_shared
  need_kaldi
  enter_test_folder
  CHAIN=$FIXTURES/chain
  kaldi nnet3-chain-subset-egs --n=16 "ark:$FIXTURES/egs/cegs.ark" ark:- |
    kaldi nnet3-chain-merge-egs --minibatch-size=16 ark:- ark:egs
}

# start LAYER...: Kaldi makes 0.raw, of those layers between an input and an output.
start() {
  local pdfs
  pdfs=$(nnet3-am-info "$CHAIN/final.mdl" | sed -n 's/^num-pdfs: //p')
  printf '%s\n' 'input name=input dim=40' 'batchnorm-component name=norm' "$@" \
    "output-layer name=output dim=$pdfs include-log-softmax=false param-stddev=0.05" >network.xconfig
  nnet3-xconfig-to-configs --xconfig-file=network.xconfig --config-dir=.
  kaldi nnet3-init final.config 0.raw
}

start_cnn() {
  local taps='time-offsets=-1,0,1 height-offsets=-1,0,1'
  start 'affine-layer name=more dim=80' \
    'combine-feature-maps-layer name=maps input=Append(norm, more) height=40 num-filters1=1 num-filters2=2' \
    "conv-relu-batchnorm-layer name=a height-in=40 height-out=40 num-filters-out=6 $taps" \
    "conv-relu-batchnorm-dropout-layer name=b height-in=40 height-out=20 height-subsample-out=2 num-filters-out=7 $taps dropout-proportion=0" \
    'conv-relu-renorm-layer name=c height-in=20 height-out=19 num-filters-out=4 time-offsets=-3,0 height-offsets=0,1' \
    'relu-batchnorm-layer name=d dim=32'
}

start_attention() {
  start 'attention-relu-batchnorm-layer name=a num-heads=3 key-dim=4 value-dim=5 num-left-inputs=2 num-right-inputs=1' \
    'attention-relu-renorm-layer name=b key-dim=6 value-dim=20 num-left-inputs=1 num-right-inputs=1 time-stride=3 output-context=false'
}

# start_lstms KIND: the second runs backward in time, and the third through every frame.
start_lstms() {
  local sizes='cell-dim=20 recurrent-projection-dim=5 non-recurrent-projection-dim=7'
  start 'relu-batchnorm-layer name=a dim=24 input=Append(-1,0,1)' \
    "$1-layer name=b $sizes delay=-3 decay-time=20 clipping-threshold=${2:-30} zeroing-threshold=${3:-15} zeroing-interval=7" \
    "$1-batchnorm-layer name=c $sizes delay=3 dropout-proportion=0 input=Append(-3,0)" \
    'fast-lstm-layer name=d cell-dim=9 delay=-2'
}

train() { both nnet3-chain-train --use-gpu=no --leaky-hmm-coefficient=0.1 "$1" "$CHAIN/den.fst" ark:egs @.raw 2>log; }

# same_outputs NNET NNET: we compute from the first what Kaldi does from the second.
same_outputs() {
  nnet3-compute --frame-subsampling-factor=3 "${@:3}" "$1" "ark:$CHAIN/input.ark" ark,t:ours
  kaldi nnet3-compute --use-gpu=no --frame-subsampling-factor=3 "${@:3}" "$2" "ark:$CHAIN/input.ark" ark,t:theirs
  texts_near ours theirs 0.001
}

trains_and_travels() {
  train 0.raw
  sed -n "s/.*Overall average objective function for 'output' is \([^ ]*\).*/\1/p" log >objectives
  [[ $(wc -l <objectives) == 2 ]]
  near "$(head -n 1 objectives)" "$(tail -n 1 objectives)" 0.0001
  same_outputs ours.raw ours.raw
  for binary in true false; do
    kaldi nnet3-copy --binary=$binary '--edits=set-dropout-proportion name=* proportion=0.2' theirs.raw written.raw
    nnet3-copy --binary=$binary written.raw copied.raw
    same_outputs written.raw copied.raw
  done
  diff <(nnet3-info 0.raw | grep 'context:\|num-parameters') <(kaldi nnet3-info 0.raw | grep 'context:\|num-parameters')

  # Without the natural gradient and self-repair, nothing of a step is left to chance.
  sed -E -e 's/NaturalGradientAffine/Affine/' -e 's/(self-repair-scale|bias-mean)=[^ ]*//' \
    -e '/type=LstmNonlinearity/s/$/ self-repair-scale=0/' \
    -e '/type=TimeHeight/s/$/ use-natural-gradient=false/' final.config | kaldi nnet3-init - plain.raw
  train plain.raw
  same_outputs ours.raw theirs.raw
}

@test "a CNN-TDNN has Kaldi's outputs, objective and step, and each reads the other's" {
  start_cnn
  trains_and_travels
}

@test "so has a network with restricted attention" {
  start_attention
  trains_and_travels
}

@test "so has a TDNN-LSTM, also with extra context, and when its gradients are cut" {
  start_lstms fast-lstmp 0.3 0.2
  trains_and_travels
  same_outputs ours.raw ours.raw --frames-per-chunk=30 --extra-left-context=20 --extra-right-context=11
  same_outputs ours.raw ours.raw --frames-per-chunk=21 --extra-left-context=20 --extra-left-context-initial=0 \
    --extra-right-context=9 --extra-right-context-final=0
}

@test "and one of the older kind, with a node for each gate" {
  start_lstms lstmp
  trains_and_travels
}

@test "in a loop, its states go on from chunk to chunk as in Kaldi" {
  start 'relu-batchnorm-layer name=a dim=24 input=Append(-2,0,1)' 'fast-lstmp-layer name=b cell-dim=20 delay=-3' \
    'lstmp-layer name=c cell-dim=8 delay=-1 input=Append(-3,0,3)' 'fast-lstm-layer name=d cell-dim=9 delay=-6'
  train 0.raw
  nnet3-copy --scale=2 ours.raw - | nnet3-am-init "$CHAIN/final.mdl" - model
  for extra in 0 4; do
    both nnet3-latgen-faster-looped --acoustic-scale=1 --frame-subsampling-factor=3 --extra-left-context-initial=$extra \
      --allow-partial=true --lattice-beam=0.5 model "$FIXTURES/decode/HCLG.fst" "ark:$CHAIN/input.ark" ark:@
    for name in ours theirs; do
      lattice-1best ark:$name ark:- | nbest-to-linear ark:- ark:/dev/null ark:/dev/null ark:/dev/null ark,t:$name.costs
    done
    texts_near ours.costs theirs.costs 0.002
  done
}

@test "nnet3-chain-train2 and nnet3-chain-combine2 use the outputs of the default language; edits then make them the only ones" {
  outputs=$(nnet3-am-info "$CHAIN/final.mdl" | sed -n 's/^num-pdfs: /dim=/p')
  start 'relu-batchnorm-layer name=a dim=24 input=Append(-1,0,1)' "output-layer name=output-default-xent $outputs" \
    "output-layer name=output-default input=a $outputs include-log-softmax=false param-stddev=0.1" 'relu-layer name=b input=a dim=9'
  sed -E 's/NaturalGradientAffine/Affine/; s/self-repair-scale=[^ ]*//' final.config | kaldi nnet3-init - 0.raw
  ln -s "$CHAIN/den.fst" default.den.fst
  options=(--use-gpu=no --leaky-hmm-coefficient=0.1 --xent-regularize=0.1)
  both nnet3-chain-train2 "${options[@]}" 0.raw . ark:egs @.raw 2>log
  for output in output-default output-default-xent; do
    mapfile -t objectives < <(sed -n "s/.*Overall average objective function for '$output' is \([^ ]*\).*/\1/p" log)
    near "${objectives[0]}" "${objectives[1]}" 0.0001
  done
  both nnet3-chain-combine2 "${options[@]}" . @.raw 0.raw ark:egs @.combined
  both nnet3-copy '--edits=remove-output-nodes name=*-xent; rename-node old-name=output new-name=spare' @.combined @.less
  both nnet3-copy '--edits=remove-output-nodes name=spare; rename-node old-name=output-default new-name=output; remove-orphans' \
    @.less @.final
  same_outputs ours.final theirs.final
  diff <(nnet3-info ours.final | cut -d ' ' -f 1,2) <(nnet3-info theirs.final | cut -d ' ' -f 1,2)
  run -1 nnet3-chain-train2 ours.final . ark:egs none
  [[ $output == *"no output node 'output-default'"* ]]
}

@test "optional inputs and other shapes are refused by name" {
  refused() {
    printf '%s\n' 'input-node name=input dim=12' "component name=a type=$2" 'component-node name=a component=a input=input' \
      'output-node name=output input=a' >config
    kaldi nnet3-init config theirs.raw
    run -1 nnet3-info theirs.raw
    [[ $output == *"$1"* ]]
    run -1 nnet3-init config ours.raw
  }
  conv='TimeHeightConvolutionComponent num-filters-in=2 num-filters-out=3 height-in=6 height-out=6'
  refused 'not required' "$conv time-offsets=-1,0 height-offsets=0 required-time-offsets=0"
  refused 'other heights' "$conv offsets=-1,0;0,0;0,1"
  refused 'not required' 'RestrictedAttentionComponent key-dim=3 value-dim=4 num-left-inputs=1 num-right-inputs=0 num-left-inputs-required=0'
}
