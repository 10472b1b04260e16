#!/usr/bin/env bash
# Builds a tree from alignments, and trains triphone GMMs on features with deltas.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"

usage="Usage: train_deltas.sh [options] <leaves> <gaussians> <data-dir> <lang-dir> <alignment-dir> <model-dir>
The alignments must be of the same data directory; their number of jobs is kept.
  --num-iters N           Passes (35); those listed in --realign-iters align the data again
  --max-iter-inc N        Passes until all the Gaussians are there (25)
  --context-opts OPTIONS  Such as '--context-width=2 --central-position=1'; the default is triphones
  --boost-silence X       Favour silence in alignments by this factor (1.0)
  --cmvn-opts OPTIONS     For apply-cmvn; with --delta-opts, for add-deltas, they stay with the model
  --max-cache-mb N        Keep the features on disk between passes if they are no larger (2000)
  --stage N               Go on from pass N; without it, an interrupted run goes on from its last pass
  --cmd CMD               What runs the jobs"
cmd=run.pl
max_cache_mb=2000
stage=-4
num_iters=35
max_iter_inc=25
realign_iters="10 20 30"
power=0.25
scale_opts="--transition-scale=1.0 --acoustic-scale=0.1 --self-loop-scale=0.1"
beam=10.0
retry_beam=40.0
boost_silence=1.0
careful=false
cluster_thresh=-1.0
context_opts=
cmvn_opts=
delta_opts=
. parse_options.sh
(($# == 6)) || die "$usage"
leaves=$1 totgauss=$2 data=$3 lang=$4 ali_dir=$5 dir=$6
. "$JEBENA_ROOT/steps/train_common.sh"
need_count "<leaves>" "$leaves"
need_count "<gaussians>" "$totgauss"

find_start
if ((stage <= 0)); then
  inherit_alignment_jobs "$ali_dir"
  rm -f "$dir"/{final.mat,splice_opts}
  echo "$cmvn_opts" >"$dir/cmvn_opts"
  echo "$delta_opts" >"$dir/delta_opts"

  start_from_alignments
  run_once mixup gmm-mixup --mix-up="$leaves" "$dir/1.mdl" "$dir/1.occs" "$dir/1.mdl"
else
  resume_jobs
fi
train_passes "$leaves" "$beam" "$beam"
