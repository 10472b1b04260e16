#!/usr/bin/env bash
# Trains monophone GMMs on features with deltas, from a flat start.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"

usage="Usage: train_mono.sh [options] <data-dir> <lang-dir> <model-dir>
  --totgauss N           Gaussians in the end (1000), reached after --max-iter-inc passes (30)
  --num-iters N          Passes (40); those listed in --realign-iters align the data again
  --boost-silence X      Favour silence in alignments by this factor (1.0)
  --find-pauses true     Start with silence where the first feature, an MFCC's level, is low. Otherwise the first
                         alignment is Kaldi's even one, which goes wrong if clips have much silence.
  --cmvn-opts OPTIONS    For apply-cmvn; with --delta-opts, for add-deltas, they stay with the model
  --max-cache-mb N       Keep the features on disk between passes if they are no larger (2000)
  --stage N              Go on from pass N; without it, an interrupted run goes on from its last pass
  --nj N, --cmd CMD      How many jobs, and what runs them"
nj=4
cmd=run.pl
max_cache_mb=2000
stage=-4
totgauss=1000
num_iters=40
max_iter_inc=30
realign_iters="1 2 3 4 5 6 7 8 9 10 12 14 16 18 20 23 26 29 32 35 38"
power=0.25
scale_opts="--transition-scale=1.0 --acoustic-scale=0.1 --self-loop-scale=0.1"
initial_beam=6.0
regular_beam=10.0
retry_beam=40.0
boost_silence=1.0
careful=false
find_pauses=false
cmvn_opts=
delta_opts=
. parse_options.sh
(($# == 3)) || die "$usage"
data=$1 lang=$2 dir=$3
. "$JEBENA_ROOT/steps/train_common.sh"

need_files "$lang"/{topo,phones.txt,phones/sets.int}
find_start
if ((stage <= 0)); then
  clear_results
  split_jobs
  cp "$lang/phones.txt" "$dir"
  echo "$cmvn_opts" >"$dir/cmvn_opts"
  if [[ -f $data/feature_settings ]]; then cp "$data/feature_settings" "$dir"; fi
  echo "$delta_opts" >"$dir/delta_opts"

  # The first utterances of the whole set, not of the first job, whose share depends on --nj.
  sample="ark:$(feature_pipe "$dir" "$data") subset-feats --n=10 ark:- ark:- |"
  run_once feat_dim feat-to-dim "$sample" "$dir/feat_dim"
  run_once init gmm-init-mono --shared-phones="$lang/phones/sets.int" --train-feats="$sample" "$lang/topo" \
    "$(<"$dir/feat_dim")" "$dir/0.mdl" "$dir/tree"
  rm "$dir/feat_dim"
  compile_graphs "$dir/0.mdl"
  aligner=(align-equal-compiled)
  if $find_pauses; then aligner=(align-around-pauses "$(<"$lang/phones/optional_silence.csl")" "$dir/0.mdl"); fi
  run_jobs align.0 "${aligner[@]}" "$(from_gz "$dir/fsts.JOB.gz")" "$(features)" "$(to_gz "$dir/ali.JOB.gz")"
  count_done align.0 "${aligner[0]}" "fit the transcripts of"
  reestimate 0 "$dir/0.mdl" --min-gaussian-occupancy=3
else
  resume_jobs
fi
train_passes "$(tree_size)" "$initial_beam" "$regular_beam"
