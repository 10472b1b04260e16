#!/usr/bin/env bash
# AN4: 42 minutes of spelled names, numbers and dates, with the corpus's own dictionary and unigram LM.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/path.sh"

usage="Trains and scores GMM systems and a chain model on CMU's AN4 corpus.
Usage: run.sh [options]

  --dev true        Hold out some training speakers, and score them instead of the test set
  --flat-start true Train the network from the transcripts alone, with no GMM
  --url URL         The archive to download if there is no --corpus
  --system NAME     chain, or a letter-based one: deepspeech, wav2letter-ctc or wav2letter-asg. Those give
                    --trainer.NAME X to steps/letters/train.sh, such as --trainer.epochs 20, and also take:
    --num-jobs N    Jobs whose models are averaged (1)
    --held-out N    Training speakers with so many utterances choose the model and the LM's weights (80)
    --network FILE  An xconfig, in place of conf/SYSTEM.xconfig"
url=https://github.com/cmusphinx/an4/archive/HEAD.tar.gz
system=chain num_jobs=1 held_out=80 network=
flat_start=false
. "$JEBENA_ROOT/egs/common/options.sh"

# So little speech needs small trees, and half of the usual passes.
mono_gaussians=600
tri_leaves=200
tri_gaussians=1500
lda_sizes=(200 1500)
sat_sizes=(250 1800)
mono_options=(--num-iters 18 --max-iter-inc 14 --realign-iters "1 2 3 4 6 8 11 15")
tri_options=(--num-iters 16 --max-iter-inc 11 --realign-iters "6 12")
adapted_lattices=true
chain_leaves=500
train_options=(
  --feat.cmvn-opts "--norm-means=false"
  --chain.xent-regularize 0.4 --chain.leaky-hmm-coefficient 0.1 --chain.l2-regularize 0.0 --chain.apply-deriv-weights false
  # The corpus's LM finds all words equally likely. What the denominator's bigram does not know, the network learns.
  --chain.lm-opts "--ngram-order=2 --no-prune-ngram-order=2 --num-extra-lm-states=0"
  --trainer.max-param-change 2.0 --trainer.num-epochs 3 --trainer.frames-per-iter 400000 --trainer.diagnostics-period 6
  --trainer.optimization.num-jobs-initial 1 --trainer.optimization.num-jobs-final 1
  --trainer.optimization.initial-effective-lrate 0.004 --trainer.optimization.final-effective-lrate 0.0001
  --trainer.dropout-schedule "0,0@0.20,0.3@0.50,0"
  --trainer.num-chunk-per-minibatch "16,8" --egs.chunk-width "300,240,180,120,75"
  --egs.opts "--frames-overlap-per-eg 0 --num-utts-subset 60 --constrained false"
  # The network is so small that a second thread saves a third of the time, for a quarter more CPU.
  --trainer.add-option --num-threads=1
)
flat_start_tree=biphone
flat_start_options=(
  --feat.cmvn-opts "--norm-means=false"
  --chain.xent-regularize 0.1 --chain.leaky-hmm-coefficient 0.1 --chain.l2-regularize 0.0
  --chain.apply-deriv-weights false --chain.lm-opts "--num-extra-lm-states=200"
  --trainer.max-param-change 2.0 --trainer.num-epochs 5 --trainer.frames-per-iter 250000
  --trainer.optimization.num-jobs-initial 1 --trainer.optimization.num-jobs-final 1
  --trainer.optimization.initial-effective-lrate 0.003 --trainer.optimization.final-effective-lrate 0.0003
  --trainer.num-chunk-per-minibatch "150=32/300=16/600=8" --egs.opts "--num-utts-subset 60"
)
. "$JEBENA_ROOT/egs/common/chain.sh"
. "$JEBENA_ROOT/egs/common/flat_start.sh"

# download URL
download() {
  rm -rf downloads/an4.part
  mkdir -p downloads/an4.part
  curl --fail --location --silent --show-error --retry 2 "$1" |
    tar -xz --no-same-owner --strip-components 1 -C downloads/an4.part ||
    die "cannot download AN4 from $1; fetch it some other way, and give its folder with --corpus"
  mv downloads/an4.part downloads/an4
}

# prepare_data CORPUS DEV
prepare_data() {
  prepare-an4 --print-args=false "$1" train data/train
  prepare-an4 --print-args=false "$1" test data/test
  if $2; then hold_out --speakers 150; fi
  check_sets data/{train,"$scored"}
}

# make_grammar ARPA
make_grammar() { format_lm.sh data/lang "$1" data/local/dict/lexicon.txt data/lang_test; }

case $system in
  chain) [[ $num_jobs,$held_out,$network == 1,80, ]] || die "--num-jobs, --held-out and --network need a letter-based --system" ;;
  deepspeech | wav2letter-ctc | wav2letter-asg) . "$recipe/letters.sh" ;;
  *) die "--system takes chain, deepspeech, wav2letter-ctc or wav2letter-asg, not '$system'" ;;
esac
[[ $system == chain ]] || ! $flat_start || die "--flat-start is for --system chain; the others never use a GMM"

if [[ -z $corpus ]]; then
  corpus=downloads/an4
  run_stage 0 "downloading the corpus, unless --corpus is given" --out "$corpus" --scratch "$corpus.part" \
    -- download "$url"
fi
run_stage 1 "data directories" --in "$corpus"/etc/an4_{train,test}.{fileids,transcription} \
  --data data/{train,test,dev} --scratch data/train_all data/local/check.txt \
  --out data/{train,"$scored"}/{wav.scp,utt2spk,text} -- prepare_data "$corpus" "$dev"
if [[ $system != chain ]]; then
  letter_system
  exit
fi
run_stage 2 "the lexicon" --in "$corpus/etc/an4.dic" --out data/local/{dict,lang} data/lang \
  -- make_lang "$corpus/etc/an4.dic"
run_stage 3 "the language model" --in "$corpus/etc/an4.lm" data/lang --out data/lang_test \
  -- make_grammar "$corpus/etc/an4.lm"
if $flat_start; then
  flat_start_stages "$corpus/wav"
else
  gmm_stages "$corpus/wav"
  chain_stages "$corpus/wav"
fi
finish_recipe
