#!/usr/bin/env bash
# Mini LibriSpeech: five hours of audiobooks, and a large vocabulary.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/path.sh"

usage="Trains and scores a chain model on five hours of LibriSpeech.
Usage: run.sh [options]

  --size SIZE       small: under an hour on two cores (default). full: 5.2 M parameters and 20 epochs.
                    baseline: no perturbation and no i-vectors, for comparing with Kaldi.
                    conformer: a Conformer in place of small's TDNN-F."
size=small
. "$JEBENA_ROOT/egs/common/librispeech.sh"

resource=31
train_subsets=(train-clean-5)
test_subsets=(dev-clean-2)
large_lms=(3-gram.arpa.gz)

network=$size
perturb=true
egs_opts="--num-utts-subset 60"
train_options=(
  --feat.cmvn-opts "--norm-means=true --norm-vars=false"
  --chain.xent-regularize 0.1 --chain.leaky-hmm-coefficient 0.1 --chain.l2-regularize 0.0
  --chain.apply-deriv-weights false --trainer.max-param-change 2.0 --egs.chunk-width "140,100,160"
  --trainer.optimization.initial-effective-lrate 0.002 --trainer.optimization.final-effective-lrate 0.0002
  --trainer.optimization.num-jobs-initial 2
)
case $size in
  small)
    ivector_dim=32 ubm_gaussians=128 chain_leaves=1500
    train_options+=(
      --chain.lm-opts "--num-extra-lm-states=1000"
      --trainer.num-epochs 1.7 --trainer.frames-per-iter 400000 --trainer.num-chunk-per-minibatch "32,16"
      --trainer.optimization.num-jobs-final 2
    )
    ;;
  full)
    ivector_dim=100 ubm_gaussians=512 chain_leaves=3500 egs_opts+=" --constrained false"
    train_options+=(
      --chain.lm-opts "--num-extra-lm-states=2000"
      --trainer.num-epochs 20 --trainer.frames-per-iter 3000000 --trainer.num-chunk-per-minibatch "128,64"
      --trainer.optimization.num-jobs-final 5
    )
    ;;
  baseline)
    ivector_dim=0 ubm_gaussians=0 chain_leaves=1500 perturb=false
    train_options+=(
      --chain.lm-opts "--num-extra-lm-states=1000"
      --trainer.num-epochs 2 --trainer.frames-per-iter 400000 --trainer.num-chunk-per-minibatch "32,16"
      --trainer.optimization.num-jobs-final 2
    )
    ;;
  conformer)
    ivector_dim=32 ubm_gaussians=128 chain_leaves=1500
    # Attention sees three seconds in training, and so in decoding.
    chunk_options=(--frames-per-chunk 180 --extra-left-context 60 --extra-right-context 60)
    train_options+=(
      --chain.lm-opts "--num-extra-lm-states=1000" --egs.chunk-width "300,210,150"
      --trainer.num-epochs 1.2 --trainer.frames-per-iter 400000 --trainer.num-chunk-per-minibatch "16,8"
      --trainer.optimization.num-jobs-final 2
    )
    ;;
  *) die "--size takes small, full, baseline or conformer, not '$size'" ;;
esac

nothing() { :; }

data_stages
monophone_stage 4 500 100
gmm_stage 5 "triphone GMMs" tri1 train_deltas.sh 2000 10000
gmm_stage 6 "GMMs with LDA and MLLT" tri2 train_lda_mllt.sh 2500 15000
gmm_stage 7 "speaker-adapted GMMs" tri3 train_sat.sh 2500 15000
pronunciation_stage 8
# The large recipe trains on all its speech only now; the later stages have its numbers.
run_stage 9 "no larger GMMs: stage 7 had all the speech" -- nothing
gmm_decoding_stage
network_stages
finish_recipe
