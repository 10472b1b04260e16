#!/usr/bin/env bash
# Trains an i-vector extractor on the Gaussians of a universal background model.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../../utils/common.sh"

usage="Usage: train_ivector_extractor.sh [options] <data-dir> <ubm-dir> <extractor-dir>
Writes final.ie, and copies beside it all else that extraction needs.
  --ivector-dim N                 (100)
  --num-iters N                   (10)
  --num-gselect N, --min-post X   The most Gaussians for a frame (5), and the least posterior (0.025)
  --posterior-scale X             What a frame counts for (0.1)
  --subsample N                   Use one frame in this many, and count it that many times (2)
  --online-cmvn-iextractor true   Give the extractor normalised features, as the UBM has
  --gaussian-min-count X          A Gaussian with a smaller count is not updated (100)
  --utts-per-part N               The utterances of a job (2000). Changes the last bits of the model.
  --stage N                       Start from here: -2 the first model, or an iteration from 0
  --num-threads N                 For each job (its share of the free cores)
  --srand N                       The seed (0)
  --nj N, --cmd CMD               The most jobs at once, and what runs them"
nj=10
cmd=run.pl
stage=-4
ivector_dim=100
num_iters=10
num_gselect=5
min_post=0.025
posterior_scale=0.1
subsample=2
online_cmvn_iextractor=false
gaussian_min_count=100.0
utts_per_part=2000
num_threads=0
srand=0
cleanup=true
# shellcheck disable=SC2034  # These only say how Kaldi would divide the work.
num_processes=4 parallel_opts=
. parse_options.sh
(($# == 3)) || die "$usage"
data=$1 source_dir=$2 dir=$3
. "$JEBENA_ROOT/steps/online/nnet2/common.sh"

((nj > 0 && subsample > 0 && num_iters > 0 && utts_per_part > 0)) ||
  die "--nj, --subsample, --num-iters and --utts-per-part must be positive"
need_files "$data/feats.scp"
inherit "$source_dir" final.dubm final.mat global_cmvn.stats splice_opts online_cmvn.conf
rm -f "$dir"/{final.ie,final.ie.id,online_cmvn_iextractor}
input=plain
if $online_cmvn_iextractor; then
  input=normalized
  touch "$dir/online_cmvn_iextractor"
fi

# The sums of a part are rounded, so the parts follow from the data and not from --nj.
threads=()
if ((num_threads > 0)); then threads=(--num-threads "$num_threads"); fi
cmd+=" --max-jobs-run $nj"
split_speakers $((($(wc -l <"$data/feats.scp") + utts_per_part - 1) / utts_per_part))

if ((stage <= -2)); then
  run_once init gmm-global-to-fgmm "$dir/final.dubm" - \| \
    ivector-extractor-init --ivector-dim="$ivector_dim" --use-weights=false --srand="$srand" - "$dir/0.ie"
fi
run_jobs post gmm-global-get-post --n="$num_gselect" --min-post="$min_post" "$dir/final.dubm" \
  "$(job_features normalized "$subsample")" ark:- \| \
  scale-post ark:- "$(awk -v scale="$posterior_scale" -v n="$subsample" 'BEGIN { print scale * n }')" \
  "ark:$dir/split/JOB.post.ark" '&&' copy-feats "$(job_features $input "$subsample")" "ark:$dir/split/JOB.feats.ark"
count_done post gmm-global-get-post use

for ((iter = stage < 0 ? 0 : stage; iter < num_iters; iter++)); do
  submit "${threads[@]}" JOB=1:"$nj" "$dir/log/acc.$iter.JOB.log" ivector-extractor-acc-stats --num-threads=0 \
    "$dir/$iter.ie" "ark:$dir/split/JOB.feats.ark" "ark,o:$dir/split/JOB.post.ark" "$dir/split/JOB.acc"
  job_files "$dir/split/" .acc
  submit "${threads[@]}" "$dir/log/update.$iter.log" ivector-extractor-sum-accs "${files[@]}" - \| \
    ivector-extractor-est --num-threads=0 --gaussian-min-count="$gaussian_min_count" "$dir/$iter.ie" - \
    "$dir/$((iter + 1)).ie"
  if $cleanup; then rm "$dir/$iter.ie"; fi
  show_progress $((iter + 1)) "$num_iters" "iteration $((iter + 1)) of $num_iters: objective $(
    logged_value "$dir/log/update.$iter.log" 'training data was') per frame"
done
mv "$dir/$num_iters.ie" "$dir/final.ie"
extractor_id "$dir" | replace "$dir/final.ie.id"
if $cleanup; then rm -r "$dir/split"; fi
rare=$(sed -En 's/^WARNING [^ ]* (.* are not updated)$/\1/p' "$dir/log/update.$((num_iters - 1)).log")
if [[ -n $rare ]]; then say "warning: $rare; use more data, fewer Gaussians or a lower --gaussian-min-count"; fi
say "$dir/final.ie: $ivector_dim dimensions, from $coverage, ${SECONDS}s"
