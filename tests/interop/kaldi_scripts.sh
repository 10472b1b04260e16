#!/usr/bin/env bash
# Takes AN4 from MFCCs to a chain model with i-vectors through Kaldi's own steps/ and utils/, with our programs in
# place of Kaldi's. It needs a Kaldi checkout, so CI does not run it.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../utils/common.sh"

stage=1
stop_stage=100
train_stage=-10
nj=2
dev=false
most_wer=6.5
usage="Usage: kaldi_scripts.sh [options] KALDI_CHECKOUT AN4_CORPUS WORK
Of the checkout, only the scripts of egs/wsj/s5 are used. Needs Perl, Python 3, SoX and OpenFst's tools.
  --stage N, --stop-stage N   1 data, 2 lang, 3 MFCC, 4 mono, 5 deltas, 6 LDA+MLLT, 7 SAT, 8 pronunciations,
                              9 SAT decoding, 10 perturbed data, 11 UBM, 12 extractor, 13 i-vectors,
                              14 lattices and tree, 15 training, 16 decoding, 17 checks
  --train-stage N             Where train.py starts ($train_stage)
  --nj N                      Jobs ($nj)
  --dev true                  Hold out some training speakers, and score them instead of the test set
  --most-wer X                Fail above this ($most_wer)"
. parse_options.sh
(($# == 3)) || die "$usage"
scripts=$(absolute "$1")/egs/wsj/s5 corpus=$(absolute "$2")
need_files "$scripts"/{steps,utils} "$corpus/etc/an4.dic"
mkdir -p "$3"
cd "$3"

# From here on, neither our scripts nor a real Kaldi can be found.
mkdir -p conf local tools
ln -sfn "$scripts"/{steps,utils} .
ln -sfn ../steps/scoring/score_kaldi_wer.sh local/score.sh
export PATH=/usr/bin:/bin
! command -v gmm-est >/dev/null || die "a Kaldi is installed in $PATH, and could stand in for our programs"
for tool in perl python3 sox fstcompile; do command -v $tool >/dev/null || die "$tool is not in $PATH"; done
ln -sfn "$(command -v python3)" tools/python
echo "export PATH=$(q "$JEBENA_BIN:$PWD/utils:$PWD/tools:$PATH") LC_ALL=C PYTHONDONTWRITEBYTECODE=1" >path.sh
# shellcheck source=/dev/null
. ./path.sh

scored="test"
if $dev; then scored=dev; fi
chain=exp/chain/tdnnf

make_data() {
  echo --use-energy=false >conf/mfcc.conf
  printf '%s\n' --use-energy=false --num-mel-bins=40 --num-ceps=40 --low-freq=20 --high-freq=-400 >conf/mfcc_hires.conf
  : >conf/online_cmvn.conf
  prepare-an4 "$corpus" train data/train
  prepare-an4 "$corpus" test data/test
  if $dev; then
    mv data/train data/train_all
    awk 'NR % 6 == 0 { print $1 }' data/train_all/spk2utt >data/dev_speakers
    awk 'NR % 6 != 0 { print $1 }' data/train_all/spk2utt >data/train_speakers
    for set in dev train; do utils/subset_data_dir.sh --spk-list data/${set}_speakers data/train_all data/$set; done
  fi
  prepare-dict "$corpus/etc/an4.dic" data/local/dict_nosp
  gzip <"$corpus/etc/an4.lm" >data/local/lm.gz
}

# make_lang SUFFIX
make_lang() {
  utils/prepare_lang.sh "data/local/dict$1" "<UNK>" "data/local/lang$1" "data/lang$1"
  utils/format_lm.sh "data/lang$1" data/local/lm.gz "data/local/dict$1/lexicon.txt" "data/lang$1_test"
}

# make_features CONFIG SET...
make_features() {
  local set
  for set in "${@:2}"; do
    steps/make_mfcc.sh --nj "$nj" --mfcc-config "conf/$1.conf" "data/$set"
    steps/compute_cmvn_stats.sh "data/$set"
    utils/validate_data_dir.sh "data/$set"
  done
}

train_mono() {
  steps/train_mono.sh --nj "$nj" data/train data/lang_nosp exp/mono
  steps/align_si.sh --nj "$nj" data/train data/lang_nosp exp/mono exp/mono_ali
}

train_deltas() {
  steps/train_deltas.sh 1800 9000 data/train data/lang_nosp exp/mono_ali exp/tri1
  utils/mkgraph.sh data/lang_nosp_test exp/tri1 exp/tri1/graph
  steps/decode.sh --nj "$nj" exp/tri1/graph "data/$scored" "exp/tri1/decode_$scored"
  steps/align_si.sh --nj "$nj" --use-graphs true data/train data/lang_nosp exp/tri1 exp/tri1_ali
}

train_lda_mllt() {
  steps/train_lda_mllt.sh --splice-opts "--left-context=3 --right-context=3" 1800 9000 \
    data/train data/lang_nosp exp/tri1_ali exp/tri2
  steps/align_si.sh --nj "$nj" --use-graphs true data/train data/lang_nosp exp/tri2 exp/tri2_ali
}

add_pronunciation_probabilities() {
  steps/get_prons.sh data/train data/lang_nosp exp/tri3
  utils/dict_dir_add_pronprobs.sh --max-normalize true data/local/dict_nosp \
    exp/tri3/{pron_counts,sil_counts,pron_bigram_counts}_nowb.txt data/local/dict
  make_lang ""
}

decode_sat() {
  utils/mkgraph.sh data/lang_test exp/tri3 exp/tri3/graph
  steps/decode_fmllr.sh --nj "$nj" exp/tri3/graph "data/$scored" "exp/tri3/decode_$scored"
}

perturb() {
  rm -rf data/{train_sp,train_sp_hires,"$scored"_hires}
  utils/data/perturb_data_dir_speed_3way.sh data/train data/train_sp
  utils/copy_data_dir.sh data/train_sp data/train_sp_hires
  utils/copy_data_dir.sh "data/$scored" "data/${scored}_hires"
  utils/data/perturb_data_dir_volume.sh data/train_sp_hires
  make_features mfcc train_sp
  make_features mfcc_hires train_sp_hires "${scored}_hires"
}

train_ubm() {
  steps/online/nnet2/get_pca_transform.sh --splice-opts "--left-context=3 --right-context=3" --subsample 2 \
    data/train_sp_hires exp/pca
  steps/online/nnet2/train_diag_ubm.sh --nj "$nj" --num-threads 1 --num-frames 100000 \
    data/train_sp_hires 64 exp/pca exp/ubm
}

extract_ivectors() {
  # Speakers of two utterances give the network many i-vectors to learn from.
  utils/data/modify_speaker_info.sh --utts-per-spk-max 2 data/train_sp_hires data/train_sp_pairs
  steps/online/nnet2/extract_ivectors_online.sh --nj "$nj" data/train_sp_pairs exp/extractor exp/ivectors_train
  steps/online/nnet2/extract_ivectors_online.sh --nj "$nj" "data/${scored}_hires" exp/extractor "exp/ivectors_$scored"
}

make_lattices_and_tree() {
  steps/align_fmllr_lats.sh --nj "$nj" --generate-ali-from-lats true data/train_sp data/lang exp/tri3 exp/tri3_lats
  rm -rf data/lang_chain
  cp -r data/lang data/lang_chain
  steps/nnet3/chain/gen_topo.py "$(<data/lang/phones/nonsilence.csl)" "$(<data/lang/phones/silence.csl)" \
    >data/lang_chain/topo
  steps/nnet3/chain/build_tree.sh --frame-subsampling-factor 3 --context-opts "--context-width=2 --central-position=1" \
    500 data/train_sp data/lang_chain exp/tri3_lats exp/chain/tree
}

train_network() {
  mkdir -p $chain/configs
  sed -e "s|@num_targets@|$(tree-info exp/chain/tree/tree | awk '$1 == "num-pdfs" { print $2 }')|" \
    -e "s|@configs@|$chain/configs|" "$JEBENA_ROOT/tests/interop/network.xconfig" >$chain/configs/network.xconfig
  steps/nnet3/xconfig_to_configs.py --xconfig-file $chain/configs/network.xconfig --config-dir $chain/configs
  JEBENA_NUM_THREADS=1 steps/nnet3/chain/train.py --stage "$train_stage" --cmd run.pl --use-gpu false \
    --feat.online-ivector-dir exp/ivectors_train --feat.cmvn-opts "--norm-means=false --norm-vars=false" \
    --chain.xent-regularize 0.1 --chain.leaky-hmm-coefficient 0.1 --chain.l2-regularize 0.0 \
    --chain.apply-deriv-weights false --chain.lm-opts=--num-extra-lm-states=200 \
    --trainer.max-param-change 2.0 --trainer.num-epochs 4 --trainer.frames-per-iter 150000 \
    --trainer.optimization.num-jobs-initial 1 --trainer.optimization.num-jobs-final 1 \
    --trainer.optimization.initial-effective-lrate 0.002 --trainer.optimization.final-effective-lrate 0.0002 \
    --trainer.num-chunk-per-minibatch 32,16 --egs.chunk-width 140,100,60 \
    --egs.opts "--frames-overlap-per-eg 0 --num-utts-subset 60" \
    --feat-dir data/train_sp_hires --tree-dir exp/chain/tree --lat-dir exp/tri3_lats --dir $chain
}

decode_network() {
  utils/mkgraph.sh --self-loop-scale 1.0 data/lang_test $chain $chain/graph
  steps/nnet3/decode.sh --nj "$nj" --acwt 1.0 --post-decode-acwt 10.0 --frames-per-chunk 140 \
    --online-ivector-dir "exp/ivectors_$scored" $chain/graph "data/${scored}_hires" "$chain/decode_$scored"
}

# shows PATTERN: standard input has a line that matches.
shows() { grep -E -- "$1" || die "a diagnostic does not show '$1'"; }

# The scripts go on when a diagnostic fails, so its results are looked at here.
check() {
  ! grep -rE --include='*.log' '^ERROR|command not found|^Traceback|^# Ended \(code [1-9]' exp data ||
    die "some jobs failed"
  steps/info/gmm_dir_info.pl exp/tri2 | shows 'prob=.*retry=.* states=.* gauss=.* tree-impr=.* lda-sum=.* mllt:'
  steps/info/gmm_dir_info.pl exp/tri3 | shows 'fmllr-impr='
  steps/info/chain_dir_info.pl $chain | shows 'num-params=.* dim=40\+20->.* combine=.* xent:.* logprob:'
  shows 'optional-silence phone .* occupies' <exp/tri3/log/analyze_alignments.log
  shows '^Overall, lattice depth' <"$chain/decode_$scored/log/analyze_lattice_depth_stats.log"
  shows '^1[0-9][[:space:]].*-0\.[0-9]+' <$chain/accuracy.report | tail -n 1
  shows 'Conf Interval' <"$chain/decode_$scored/scoring_kaldi/wer_details/wer_bootci"
  steps/nnet3/report/generate_plots.py --is-chain true $chain $chain/report
  need_files $chain/report/{nonlinstats_tdnn1.relu.log,log_probability.log,relative_parameter.diff}

  cat exp/{tri1,tri3}/"decode_$scored"/scoring_kaldi/best_wer "$chain/decode_$scored/scoring_kaldi/best_wer" | tee RESULTS
  awk -v most="$most_wer" 'END { exit !($2 <= most) }' RESULTS || die "the chain model's WER is above $most_wer"
}

# run NUMBER COMMAND...: one stage. Its CPU seconds are added to the file cpu_seconds.
run() {
  ((stage <= $1 && $1 <= stop_stage)) || return 0
  say "stage $1: ${*:2}"
  local TIMEFORMAT="$1 %U %S"
  { time "${@:2}" 2>&3; } 3>&2 2>>cpu_seconds
}

run 1 make_data
run 2 make_lang _nosp
run 3 make_features mfcc train "$scored"
run 4 train_mono
run 5 train_deltas
run 6 train_lda_mllt
run 7 steps/train_sat.sh 1800 9000 data/train data/lang_nosp exp/tri2_ali exp/tri3
run 8 add_pronunciation_probabilities
run 9 decode_sat
run 10 perturb
run 11 train_ubm
run 12 steps/online/nnet2/train_ivector_extractor.sh --nj "$nj" --num-threads 1 --num-processes 1 \
  --ivector-dim 20 --num-iters 5 data/train_sp_hires exp/ubm exp/extractor
run 13 extract_ivectors
run 14 make_lattices_and_tree
run 15 train_network
run 16 decode_network
run 17 check
say "$(awk '{ last[$1] = $2 + $3 } END { for (n in last) sum += last[n]; printf "%.0f", sum }' cpu_seconds) CPU seconds in all"
