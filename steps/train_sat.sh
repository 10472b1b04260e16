#!/usr/bin/env bash
# Builds a tree from alignments, and trains triphone GMMs on features that fMLLR adapts to each speaker.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"

usage="Usage: train_sat.sh [options] <leaves> <gaussians> <data-dir> <lang-dir> <alignment-dir> <model-dir>
The alignments must be of the same data directory. Their kind of features is kept, and their trans.* are the first
transforms. Writes trans.*, and beside final.mdl a final.alimdl for features that are not yet adapted.
  --fmllr-iters LIST      The passes that estimate the transforms again (2 4 6 12)
  --fmllr-update-type T   full, diag, offset or none (full)
  --silence-weight X      How much silence counts for the transforms (0.0)
  --num-iters N           Passes (35); those listed in --realign-iters align the data again
  --max-iter-inc N        Passes until all the Gaussians are there (25)
  --context-opts OPTIONS  Such as '--context-width=2 --central-position=1'; the default is triphones
  --boost-silence X       Favour silence in alignments by this factor (1.0)
  --max-cache-mb N        Keep the features on disk between passes if they are no larger (2000)
  --stage N               Go on from pass N; without it, an interrupted run goes on from its last pass
  --cmd CMD               What runs the jobs"
cmd=run.pl
max_cache_mb=2000
stage=-5
num_iters=35
max_iter_inc=25
realign_iters="10 20 30"
scale_opts="--transition-scale=1.0 --acoustic-scale=0.1 --self-loop-scale=0.1"
beam=10.0
retry_beam=40.0
boost_silence=1.0
careful=false
cluster_thresh=-1.0
context_opts=
power=0.2
fmllr_iters="2 4 6 12"
fmllr_update_type=full
silence_weight=0.0
. parse_options.sh
(($# == 6)) || die "$usage"
leaves=$1 totgauss=$2 data=$3 lang=$4 ali_dir=$5 dir=$6
. "$JEBENA_ROOT/steps/train_common.sh"
need_count "<leaves>" "$leaves"
need_count "<gaussians>" "$totgauss"
need_files "$lang/phones/silence.csl"
transform_iters=$fmllr_iters whole_speakers=true

# adapt PASS MODEL ALIGNMENTS
adapt() {
  estimate_fmllr "fmllr.$1" "$2" "$(aligned_speech "$2" "$silence_weight" "$3")" "$dir/$1.JOB.trans"
  report_fmllr "fmllr.$1"
}

use_transform() { transforms=ark:$dir/$1.JOB.trans; }

learn_transform() { adapt "$1" "$model" "$(from_gz "$dir/ali.JOB.gz")"; }

# final.alimdl has the same Gaussians as the final model, each fitted to its frames as they were before adaptation.
finish_transform() {
  local job archive=${transforms#ark:}
  run_jobs acc_alimdl gmm-acc-stats-twofeats "$1" "$(features)" "$(unadapted_features)" \
    "ark,s,cs:ali-to-post $(q "$(from_gz "$dir/ali.JOB.gz")") ark:- |" "$dir/$num_iters.JOB.acc"
  update_model est_alimdl "$dir/$num_iters." "$1" "$dir/final.alimdl" --remove-low-count-gaussians=false
  for ((job = 1; job <= nj; job++)); do cp "${archive%JOB.trans}$job.trans" "$dir/trans.$job"; done
}

find_start
if ((stage <= 0)); then
  inherit_alignment_jobs "$ali_dir"
  if [[ -f $ali_dir/trans.1 ]]; then
    inherit_transforms "$ali_dir"
    run_jobs fmllr.0 copy-matrix "$transforms" "ark:$dir/0.JOB.trans"
  else
    adapt 0 "$(unadapted_model "$ali_dir")" "$alignments"
  fi
  use_transform 0
  start_from_alignments
else
  resume_jobs
fi
train_passes "$leaves" "$beam" "$beam"
