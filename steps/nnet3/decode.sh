#!/usr/bin/env bash
# Decodes data with an nnet3 model, and scores the lattices.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../utils/common.sh"
. "$JEBENA_ROOT/steps/nnet3/features.sh"

usage="Usage: decode.sh [options] <graph-dir> <data-dir> <decode-dir>
Writes lat.*.gz. The model, its normalisation and its frame rate are those of the parent of <decode-dir>.
  --iter NAME                  Decode with NAME.mdl (final)
  --online-ivector-dir DIR     The i-vectors of <data-dir>, for a network that takes them
  --frames-per-chunk N         The frames that share an i-vector, and that an LSTM or attention sees at once (50)
  --extra-left-context N, --extra-right-context N   More frames for those layers, around each chunk (0, 0)
  --acwt X                     The acoustic scale of the search (1.0 for a chain model, else 0.1)
  --post-decode-acwt X         Scales the lattices' acoustic costs for scoring (10.0 for a chain model, else 1.0)
  --beam X, --lattice-beam X   Of the search (15) and of the lattices (8)
  --max-active N, --min-active N   States per frame (7000, 200)
  --skip-scoring true          Do not run score.sh, which takes --scoring-opts
  --use-gpu WISH               true, false, optional or wait (false); each job holds a GPU, also while it searches
  --nj N, --cmd CMD            How many jobs, and what runs them"
nj=4
cmd=run.pl
use_gpu=false
iter=final
acwt=
post_decode_acwt=
beam=15.0
lattice_beam=8.0
max_active=7000
min_active=200
frames_per_chunk=50
extra_left_context=0
extra_right_context=0
online_ivector_dir=
skip_scoring=false
scoring_opts=
. parse_options.sh
(($# == 3)) || die "$usage"
graph=$1 data=$2 dir=$3
model_dir=$(dirname "$dir")
. "$JEBENA_ROOT/steps/job_common.sh"

need_files "$model_dir"/{"$iter".mdl,cmvn_opts} "$graph"/{HCLG.fst,words.txt}
check_features "$model_dir"
check_graph "$model_dir" "$graph"
check_extractor "$model_dir" "$online_ivector_dir"
[[ -n $online_ivector_dir || ! -s $model_dir/final.ie.id ]] ||
  die "$model_dir was trained with i-vectors; run extract_ivectors_online.sh, and give --online-ivector-dir"
ivector_options "$online_ivector_dir"
subsampling=1
if [[ -f $model_dir/frame_subsampling_factor ]]; then
  subsampling=$(<"$model_dir/frame_subsampling_factor")
  : "${acwt:=1.0}" "${post_decode_acwt:=10.0}"
  [[ $acwt =~ ^1(\.0*)?$ ]] || say "warning: chain models are made for --acwt 1.0; $acwt can ruin the result"
fi
rm -f "$dir"/{lat.*.gz,wer_*,log/decode.*.log}
split_jobs
run_jobs decode nnet3-latgen-faster --use-gpu="$use_gpu" --frame-subsampling-factor="$subsampling" \
  --extra-left-context="$extra_left_context" --extra-right-context="$extra_right_context" \
  --frames-per-chunk="$frames_per_chunk" --max-active="$max_active" --min-active="$min_active" --beam="$beam" \
  --lattice-beam="$lattice_beam" --acoustic-scale="${acwt:-0.1}" --allow-partial=true "${ivector_options[@]}" \
  --progress-list="$dir/split/JOB/feats.scp" --word-symbol-table="$graph/words.txt" "$model_dir/$iter.mdl" "$graph/HCLG.fst" \
  "$(network_features "$model_dir" "$dir/split/JOB/feats.scp")" ark:- \| \
  lattice-scale --acoustic-scale="${post_decode_acwt:-1.0}" ark:- "$(to_gz "$dir/lat.JOB.gz")"
count_done decode nnet3-latgen-faster decode
say "decoded $coverage into $dir, ${SECONDS}s"
if ! $skip_scoring; then
  # shellcheck disable=SC2086  # Several options.
  score.sh --cmd "$cmd" $scoring_opts "$data" "$graph" "$dir"
fi
