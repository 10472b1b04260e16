#!/usr/bin/env bash
# Estimates the transform that takes spliced features to the input of the UBM and the i-vector extractor.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../../utils/common.sh"

usage="Usage: get_pca_transform.sh [options] <data-dir> <pca-dir>
Writes final.mat and splice_opts.
  --dim N                     The components to keep (40)
  --splice-opts OPTIONS       For splice-feats
  --online-cmvn-opts OPTIONS  For apply-cmvn-online
  --max-utts N                The most utterances to use (5000)
  --subsample N               Use one frame in this many (5)
  --normalize-mean BOOL, --normalize-variance BOOL   Centre and whiten the result (true, true)
  --cmd CMD                   What runs the job"
cmd=run.pl
stage=0
dim=40
splice_opts=
online_cmvn_opts=
max_utts=5000
subsample=5
normalize_mean=true
normalize_variance=true
. parse_options.sh
(($# == 2)) || die "$usage"
data=$1 dir=$2
. "$JEBENA_ROOT/steps/online/nnet2/common.sh"

need_files "$data/feats.scp"
((max_utts > 0 && subsample > 0)) || die "--max-utts and --subsample must be positive"
((stage <= 0)) || exit 0
mkdir -p "$dir/log"
rm -f "$dir/final.mat"
echo "$splice_opts" >"$dir/splice_opts"
tr -s ' ' '\n' <<<"$online_cmvn_opts" >"$dir/online_cmvn.conf"
record_features
sum_cmvn_stats
awk -v count="$max_utts" -v total="$(wc -l <"$data/feats.scp")" '(NR - 1) * count % total < count' \
  "$data/feats.scp" >"$dir/subset.scp"
features="ark:apply-cmvn-online $(q "--config=$dir/online_cmvn.conf") $(q "$dir/global_cmvn.stats")"
features+=" $(q "scp:$dir/subset.scp") ark:- | splice-feats $splice_opts ark:- ark:- |"
features+=" subsample-feats --n=$subsample ark:- ark:- |"
run_once pca_est est-pca --dim="$dim" --normalize-mean="$normalize_mean" --normalize-variance="$normalize_variance" \
  "$features" "$dir/final.mat"
say "$dir/final.mat: $dim components, from $(wc -l <"$dir/subset.scp") utterances, ${SECONDS}s"
rm "$dir/subset.scp"
