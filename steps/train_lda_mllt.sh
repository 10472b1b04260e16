#!/usr/bin/env bash
# Builds a tree from alignments, and trains triphone GMMs on spliced features, projected by LDA and rotated by MLLT.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"

usage="Usage: train_lda_mllt.sh [options] <leaves> <gaussians> <data-dir> <lang-dir> <alignment-dir> <model-dir>
The alignments must be of the same data directory; their number of jobs is kept. The transform is final.mat.
  --splice-opts OPTIONS   Such as '--left-context=3 --right-context=3'; the default is 4 frames on each side
  --cmvn-opts OPTIONS     For apply-cmvn; like --splice-opts, they stay with the model
  --dim N                 Dimensions after the projection (40)
  --use-lda-mat FILE      Start from this projection
  --mllt-iters LIST       The passes that estimate a rotation (2 4 6 12)
  --randprune X           Estimate the transforms on one frame in about so many (4.0)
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
power=0.25
cmvn_opts=
splice_opts=
dim=40
use_lda_mat=
mllt_iters="2 4 6 12"
randprune=4.0
. parse_options.sh
(($# == 6)) || die "$usage"
leaves=$1 totgauss=$2 data=$3 lang=$4 ali_dir=$5 dir=$6
. "$JEBENA_ROOT/steps/train_common.sh"
need_count "<leaves>" "$leaves"
need_count "<gaussians>" "$totgauss"
need_files "$lang/phones/silence.csl"
transform_iters=$mllt_iters

# Writes 0.mat. Silence is left out here and in MLLT, as telling its states apart is of no use.
estimate_lda() {
  local spliced
  spliced="ark,s,cs:$(normalised_pipe "$dir" "$dir/split/JOB") splice-feats $splice_opts ark:- ark:- |"
  run_jobs lda_acc acc-lda --rand-prune="$randprune" "$ali_dir/final.mdl" "$spliced" \
    "$(aligned_speech "$ali_dir/final.mdl" 0.0 "$alignments")" "$dir/0.JOB.acc"
  job_files "$dir/0." .acc
  run_once lda_est est-lda --dim="$dim" --write-full-matrix="$dir/full.mat" "$dir/0.mat" "${files[@]}"
  rm "${files[@]}"
}

use_transform() {
  lda_matrix=$dir/$1.mat
  need_files "$lda_matrix"
}

learn_transform() {
  local rotation=$dir/$1.rotation.mat rotated=$dir/$1.rotated.mdl
  run_jobs "macc.$1" gmm-acc-mllt --rand-prune="$randprune" "$model" "$(features)" \
    "$(aligned_speech "$model" 0.0 "$(from_gz "$dir/ali.JOB.gz")")" "$dir/$1.JOB.macc"
  job_files "$dir/$1." .macc
  run_once "mupdate.$1" est-mllt "$rotation" "${files[@]}" '&&' gmm-transform-means "$rotation" "$model" "$rotated" \
    '&&' compose-transforms "$rotation" "$lda_matrix" "$dir/$1.mat"
  rm "${files[@]}" "$rotation"
  model=$rotated
}

finish_transform() { cp "$lda_matrix" "$dir/final.mat"; }

find_start
if ((stage <= 0)); then
  if [[ -n $use_lda_mat && $(dirname "$use_lda_mat") -ef $dir ]]; then die "--use-lda-mat must lie outside $dir"; fi
  inherit_alignment_jobs "$ali_dir"
  rm -f "$dir"/{final.mat,delta_opts}
  echo "$cmvn_opts" >"$dir/cmvn_opts"
  echo "$splice_opts" >"$dir/splice_opts"
  if [[ -n $use_lda_mat ]]; then cp "$use_lda_mat" "$dir/0.mat"; else estimate_lda; fi
  use_transform 0
  start_from_alignments
else
  resume_jobs
fi
train_passes "$leaves" "$beam" "$beam"
