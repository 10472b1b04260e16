#!/usr/bin/env bats
# What the first release wrote, in tests/data/version1, gives the scores that it gave there and goes on training.

load ../support/common

# expect_scores FILE: the archive on standard input has its words, and its numbers within 1e-4.
expect_scores() {
  paste <(tr -s ' \n' '\n') <(tr -s ' \n' '\n' <"$1") |
    awk '$1 ~ /^-?[0-9]/ { numbers++ } $1 != $2 && !($1 ~ /^-?[0-9]/ && ($1 - $2) ^ 2 < 1e-8) { print; wrong = 1 }
      END { exit wrong || numbers < 10 }'
}

@test "a chain model and its job's checkpoint, with momentum and a frozen layer" {
  cp -r "$ROOT"/tests/data/version1/chain_job/* .
  nnet3-compute --use-gpu=no 0.raw ark:features ark,t:- | expect_scores 0.scores
  run -0 nnet3-chain-train --use-gpu=no --momentum=0.5 0.raw den.fst "ark:cat minibatch minibatch minibatch minibatch |" out.raw
  [[ $output == *'Going on from out.raw.checkpoint, after 2 minibatches'* ]]
  nnet3-compute --use-gpu=no out.raw ark:features ark,t:- | expect_scores out.scores
}

@test "letter models with every kind of layer, and an epoch's checkpoint" {
  cp -r "$ROOT"/tests/data/version1/epochs/* .
  letter-compute --use-gpu=no 0.mdl data ark,t:- | expect_scores 0.scores
  letter-compute --use-gpu=no images.mdl img ark,t:- | expect_scores images.scores
  run -0 letter-train --use-gpu=no --precision=fp32 --epochs=4 --learning-rate=0.02 --epsilon=1e-4 0.mdl data '' .
  [[ $output == *'Going on from ./checkpoints/2.checkpoint'* && $output != *'begins afresh'* ]]
  letter-compute --use-gpu=no final.mdl data ark,t:- | expect_scores final.scores
}
