#!/usr/bin/env bats
# Momentum and backstitch beside real Kaldi's nnet3-chain-train.

load ../support/common

setup() {
  need_shared
  need_kaldi
  enter_test_folder
}

parameters() { nnet3-copy --print-args=false --binary=false "$1" - | awk '/<LinearParams>/, /<\/.*Component>|<RankIn>/' | tr -s ' ' '\n' | grep '^-\?[0-9]'; }

# distance A B: between the parameters of two networks, as a share of how far Kaldi has moved them.
distance() {
  paste <(parameters "$1") <(parameters "$2") <(parameters theirs.raw) <(parameters 0.raw) |
    awk '{ apart += ($1 - $2) ^ 2; moved += ($3 - $4) ^ 2 } END { print sqrt(apart / moved) }'
}

# follows_kaldi AFFINE_TYPE TOLERANCE OPTION...: training ends near Kaldi's, and far from where it does without them.
# The network has none of the components for which Kaldi draws random numbers.
follows_kaldi() {
  local chain=$FIXTURES/chain affine="type=$1 learning-rate=0.002 l2-regularize=0.05 max-change=0.75"
  cat >config <<EOF
input-node name=input dim=40
component name=a $affine input-dim=80 output-dim=32 param-stddev=0.01
component-node name=a component=a input=Append(input, Offset(input, 1))
component name=b type=RectifiedLinearComponent dim=32
component-node name=b component=b input=a
component name=c type=BatchNormComponent dim=32
component-node name=c component=c input=b
component name=d $affine input-dim=32 output-dim=$(tree-info "$chain/tree" | sed -n 's/^num-pdfs //p')
component-node name=d component=d input=c
output-node name=output input=d
EOF
  nnet3-init config 0.raw
  nnet3-chain-merge-egs --minibatch-size="$minibatch" "ark:$FIXTURES/egs/cegs.ark" ark:egs
  local files=(--use-gpu=no --leaky-hmm-coefficient=0.1 0.raw "$chain/den.fst" ark:egs)
  nnet3-chain-train "${files[@]}" plain.raw
  nnet3-chain-train "${@:3}" "${files[@]}" ours.raw
  kaldi nnet3-chain-train "${@:3}" "${files[@]}" theirs.raw
  ours=$(distance ours.raw theirs.raw) plain=$(distance plain.raw theirs.raw)
  echo "# $1 ${*:3}: $ours from Kaldi's; without, $plain" >&3
  awk "BEGIN { exit !($ours < $2 && $plain > 3 * $ours) }"
}

@test "momentum, over eight steps" {
  minibatch=5
  follows_kaldi AffineComponent 0.005 --momentum=0.7
  follows_kaldi NaturalGradientAffineComponent 0.1 --momentum=0.7
}

# Each step of it magnifies rounding errors several times.
@test "backstitch, over two steps" {
  minibatch=20
  follows_kaldi AffineComponent 0.005 --backstitch-training-scale=0.5
  follows_kaldi NaturalGradientAffineComponent 0.1 --backstitch-training-scale=0.5
}
