#!/usr/bin/env bash
# Trains the universal background model whose Gaussians an i-vector extractor adapts.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../../utils/common.sh"

usage="Usage: train_diag_ubm.sh [options] <data-dir> <num-gauss> <transform-dir> <ubm-dir>
<transform-dir> has final.mat and splice_opts. Writes final.dubm.
  --num-frames N, --num-iters-init N   The sample that a first model is trained on in memory (500000), and how often (20)
  --initial-gauss-proportion X         The share of the Gaussians that it begins with (0.5)
  --num-iters N                        The passes over all the data that follow (4)
  --subsample N                        They use one frame in this many (2)
  --num-gselect N                      and this many Gaussians for each (30)
  --min-gaussian-weight X              Lighter Gaussians are removed at the end (0.0001),
  --remove-low-count-gaussians BOOL    unless this is false
  --online-cmvn-config FILE            Options of apply-cmvn-online (conf/online_cmvn.conf, if there is one)
  --stage N                            Start from here: -2 the first model, -1 selection, or a pass from 0
  --num-threads N                      For the first model (the free cores)
  --srand N                            The seed (0)
  --nj N, --cmd CMD                    How many jobs, and what runs them"
nj=4
cmd=run.pl
stage=-2
num_frames=500000
num_iters_init=20
initial_gauss_proportion=0.5
num_iters=4
subsample=2
num_gselect=30
min_gaussian_weight=0.0001
remove_low_count_gaussians=true
online_cmvn_config=
num_threads=0
srand=0
cleanup=true
# shellcheck disable=SC2034  # Has no effect in Kaldi either.
parallel_opts=
if [[ -f conf/online_cmvn.conf ]]; then online_cmvn_config=conf/online_cmvn.conf; fi
. parse_options.sh
(($# == 4)) || die "$usage"
data=$1 num_gauss=$2 source_dir=$3 dir=$4
. "$JEBENA_ROOT/steps/online/nnet2/common.sh"

[[ $num_gauss =~ ^[1-9][0-9]*$ ]] || die "the number of Gaussians must be positive, not '$num_gauss'"
((subsample > 0 && num_iters >= 0)) || die "--subsample must be positive, and --num-iters not negative"
need_files ${online_cmvn_config:+"$online_cmvn_config"}
inherit "$source_dir" final.mat splice_opts
rm -f "$dir/final.dubm"
replace "$dir/online_cmvn.conf" <"${online_cmvn_config:-/dev/null}"
sum_cmvn_stats

wanted_jobs=$nj
if ((stage <= -2)); then
  split_speakers 1
  threads=()
  if ((num_threads > 0)); then threads=(--num-threads "$num_threads"); fi
  first_gauss=$(awk -v n="$num_gauss" -v share="$initial_gauss_proportion" 'BEGIN { n = int(n * share); print (n < 1 ? 1 : n) }')
  submit "${threads[@]}" JOB=1:1 "$dir/log/gmm_init.JOB.log" gmm-global-init-from-feats --num-threads=0 --srand="$srand" \
    --num-frames="$num_frames" --num-iters="$num_iters_init" --num-gauss="$num_gauss" --num-gauss-init="$first_gauss" \
    --min-gaussian-weight="$min_gaussian_weight" "$(job_features normalized 1)" "$dir/0.dubm"
  say "first model: log-likelihood $(logged_value "$dir/log/gmm_init.1.log" 'on iteration [0-9]+ was') per frame"
fi

split_speakers "$wanted_jobs"
run_jobs features copy-feats "$(job_features normalized "$subsample")" "ark:$dir/split/JOB.feats.ark"
if ((stage <= -1)); then
  run_jobs gselect gmm-gselect --n="$num_gselect" "$dir/0.dubm" "ark:$dir/split/JOB.feats.ark" "ark:$dir/gselect.JOB.ark"
  count_done gselect gmm-gselect use
fi
for ((pass = stage < 0 ? 0 : stage; pass < num_iters; pass++)); do
  run_jobs "acc.$pass" gmm-global-acc-stats --gselect="ark,o:$dir/gselect.JOB.ark" "$dir/$pass.dubm" \
    "ark:$dir/split/JOB.feats.ark" "$dir/split/JOB.acc"
  # The selection names Gaussians by number, so none may go before the last pass.
  remove=false
  if ((pass == num_iters - 1)); then remove=$remove_low_count_gaussians; fi
  job_files "$dir/split/" .acc
  run_once "update.$pass" gmm-global-sum-accs - "${files[@]}" \| gmm-global-est --remove-low-count-gaussians="$remove" \
    --min-gaussian-weight="$min_gaussian_weight" "$dir/$pass.dubm" - "$dir/$((pass + 1)).dubm"
  if $cleanup; then rm "$dir/$pass.dubm"; fi
  show_progress $((pass + 1)) "$num_iters" "pass $((pass + 1)) of $num_iters: the log-likelihood gains $(
    logged_value "$dir/log/update.$pass.log" 'improvement is') per frame"
done
mv "$dir/$num_iters.dubm" "$dir/final.dubm"
if $cleanup; then rm -r "$dir/split" "$dir"/gselect.*.ark; fi
say "$dir/final.dubm: $(gmm-global-info --print-args=false "$dir/final.dubm" | awk 'NR == 1 { print $NF }')" \
  "Gaussians, from $utterances utterances, ${SECONDS}s"
