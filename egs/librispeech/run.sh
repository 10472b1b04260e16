#!/usr/bin/env bash
# LibriSpeech: 960 hours of audiobooks, and 200,000 words.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/path.sh"

usage="Trains and scores a chain model on LibriSpeech.
Usage: run.sh [options]

  --network NAME    tdnn_1b, a TDNN (default), or tdnnf_1d, a deeper, factored one
  --clean false     Train on all of each utterance, also where the GMMs hear other words than are written"
network=tdnn_1b
clean=true
. "$JEBENA_ROOT/egs/common/librispeech.sh"

resource=12
train_subsets=(train-clean-100 train-clean-360 train-other-500)
test_subsets=(dev-clean dev-other test-other test-clean)
large_lms=(3-gram.arpa.gz 4-gram.arpa.gz)

perturb=true ivector_dim=100 ubm_gaussians=512 chain_leaves=7000 egs_opts=''
train_options=(
  --feat.cmvn-opts "--norm-means=false" --chain.lm-opts "--num-extra-lm-states=2000"
  --chain.xent-regularize 0.1 --chain.leaky-hmm-coefficient 0.1 --chain.apply-deriv-weights false
  --trainer.max-param-change 2.0 --trainer.num-epochs 4
  --trainer.optimization.num-jobs-initial 3 --trainer.optimization.num-jobs-final 16
)
case $network in
  tdnn_1b)
    train_options+=(
      --chain.l2-regularize 0.00005 --egs.chunk-width "150,140,100"
      --trainer.frames-per-iter 1500000 --trainer.num-chunk-per-minibatch 128
      --trainer.optimization.initial-effective-lrate 0.001 --trainer.optimization.final-effective-lrate 0.0001
    )
    ;;
  tdnnf_1d)
    egs_opts="--constrained false"
    train_options+=(
      --chain.l2-regularize 0.0 --egs.chunk-width "150,110,100" --trainer.dropout-schedule "0,0@0.20,0.5@0.50,0"
      --trainer.frames-per-iter 2500000 --trainer.num-chunk-per-minibatch 64
      --trainer.optimization.initial-effective-lrate 0.00015 --trainer.optimization.final-effective-lrate 0.000015
    )
    ;;
  *) die "--network takes tdnn_1b or tdnnf_1d, not '$network'" ;;
esac

data_stages
# The last two numbers of each rung: so many utterances, but no more than this percentage of a small corpus.
monophone_stage 4 2000 20
gmm_stage 5 "triphone GMMs" tri1 train_deltas.sh 2000 10000 5000 25
gmm_stage 6 "GMMs with LDA and MLLT" tri2 train_lda_mllt.sh 2500 15000 10000 35
gmm_stage 7 "speaker-adapted GMMs" tri3 train_sat.sh 4200 40000 30000 50
pronunciation_stage 8
if $clean; then
  cleaning_stage 9 "cleaning all the speech, and speaker-adapted GMMs on it" tri4 train_sat.sh 7000 150000
else
  gmm_stage 9 "speaker-adapted GMMs on all the speech" tri4 train_sat.sh 7000 150000
fi
gmm_decoding_stage
network_stages
finish_recipe
