#!/usr/bin/env bash
# The demo: 24 minutes of telephone prompts by one speaker. The audio, its text and the dictionary are all
# Debian packages.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/path.sh"

packages=(asterisk-core-sounds-en-wav asterisk-core-sounds-en pocketsphinx-en-us)
usage="Trains and scores a chain model on Asterisk's English prompts.
Usage: run.sh [options]
The corpus is a folder into which 'dpkg -x' has unpacked ${packages[*]}.

  --dev true        Hold out some training utterances, and score them instead of the test set"
. "$JEBENA_ROOT/egs/common/options.sh"

mono_gaussians=1000
tri_leaves=500
tri_gaussians=4000
chain_leaves=500
train_options=(
  --feat.cmvn-opts "--norm-means=false"
  --chain.xent-regularize 0.1 --chain.leaky-hmm-coefficient 0.1 --chain.l2-regularize 0.0
  --chain.apply-deriv-weights false --chain.lm-opts "--num-extra-lm-states=200"
  --trainer.max-param-change 2.0 --trainer.num-epochs 4 --trainer.frames-per-iter 100000
  --trainer.optimization.num-jobs-initial 3 --trainer.optimization.num-jobs-final 4
  --trainer.optimization.initial-effective-lrate 0.002 --trainer.optimization.final-effective-lrate 0.0002
  --trainer.num-chunk-per-minibatch "32,16" --egs.chunk-width "140,100,60"
  --egs.opts "--frames-overlap-per-eg 0 --num-utts-subset 60"
)
. "$JEBENA_ROOT/egs/common/chain.sh"

# download PACKAGE... They are unpacked, not installed: that needs no root, and slim systems would leave out the
# transcripts, which are under doc/.
download() {
  local package
  command -v apt-get >/dev/null || die "without apt-get, unpack Debian's $* into a folder, and give it with --corpus"
  rm -rf downloads/prompts.part
  mkdir -p downloads/prompts.part
  (cd downloads/prompts.part && apt-get download -qq "$@") ||
    die "cannot download $*; run 'sudo apt-get update' (Ubuntu has them in universe), or give --corpus"
  for package in downloads/prompts.part/*.deb; do
    dpkg -x "$package" downloads/prompts.part
    rm "$package"
  done
  mv downloads/prompts.part downloads/prompts
}

# prepare_data TRANSCRIPTS AUDIO_FOLDER DEV
prepare_data() {
  prepare-prompts --print-args=false "$1" "$2" data/train data/test
  if $3; then hold_out 100; fi
  check_sets data/{train,"$scored"}
}

# A bigram of the training text. Its vocabulary is the lexicon, which also has the words of the scored set.
make_grammar() {
  mkdir -p data/local/lm
  cut -d ' ' -f 2- data/train/text >data/local/lm/text.txt
  run.pl exp/lm/log/estimate.log estimate-ngram --order=2 --vocabulary=data/local/dict/lexicon.txt \
    "--unknown-word='<UNK>'" data/local/lm/text.txt data/local/lm/bigram.arpa
  format_lm.sh data/lang data/local/lm/bigram.arpa data/local/dict/lexicon.txt data/lang_test
}

if [[ -z $corpus ]]; then
  corpus=downloads/prompts
  run_stage 0 "downloading the corpus, unless --corpus is given" --out "$corpus" --scratch "$corpus.part" \
    -- download "${packages[@]}"
fi
audio=$corpus/usr/share/asterisk/sounds/en_US_f_Allison
transcripts=$corpus/usr/share/doc/asterisk-core-sounds-en/core-sounds-en.txt.gz
dictionary=$corpus/usr/share/pocketsphinx/model/en-us/cmudict-en-us.dict

run_stage 1 "data directories" --in "$transcripts" "$audio" \
  --data data/{train,test,dev} --scratch data/train_all data/local/check.txt \
  --out data/{train,"$scored"}/{wav.scp,utt2spk,text} -- prepare_data "$transcripts" "$audio" "$dev"
run_stage 2 "the lexicon" --in "$dictionary" data/{train,"$scored"}/text --out data/local/{dict,lang} data/lang \
  -- make_lang "$dictionary" data/{train,"$scored"}/text
run_stage 3 "the language model" --in data/train/text data/lang --out data/local/lm data/lang_test \
  --scratch exp/lm/log -- make_grammar
gmm_stages "$audio"
chain_stages "$audio"
show_transcripts 5
finish_recipe
