#!/usr/bin/env bash
# Decodes data with a GMM model, and scores the lattices.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"

usage="Usage: decode.sh [options] <graph-dir> <data-dir> <decode-dir>
Writes lat.*.gz. The model is final.mdl in the parent of <decode-dir>; or its final.alimdl, if it
has one and the features are not adapted.
  --model FILE                 Another model; the feature settings are those of its folder
  --transform-dir DIR          Adapt the features with the trans.* of that folder
  --beam X, --lattice-beam X   Of the search (13) and of the lattices (6)
  --max-active N               The most states per frame (7000)
  --acwt X                     The acoustic scale of the search (0.083333)
  --skip-scoring true          Do not run score.sh, which takes --scoring-opts
  --nj N, --cmd CMD            How many jobs, and what runs them"
nj=4
cmd=run.pl
model=
transform_dir=
beam=13.0
lattice_beam=6.0
max_active=7000
acwt=0.083333
skip_scoring=false
scoring_opts=
. parse_options.sh
(($# == 3)) || die "$usage"
graph=$1 data=$2 dir=$3
. "$JEBENA_ROOT/steps/gmm_common.sh"
if [[ -n $transform_dir ]]; then model=${model:-$(dirname "$dir")/final.mdl}; fi
model=${model:-$(unadapted_model "$(dirname "$dir")")}
feature_dir=$(dirname "$model")

need_files "$model" "$graph"/{HCLG.fst,words.txt}
check_features "$feature_dir"
check_graph "$feature_dir" "$graph"
[[ ! $transform_dir -ef $dir ]] || die "the output folder must not be the --transform-dir"
rm -f "$dir"/{lat.*.gz,wer_*,log/decode.*.log}
split_jobs
if [[ -n $transform_dir ]]; then inherit_transforms "$transform_dir"; fi
decode decode "$model" "$dir/lat.JOB.gz" --beam="$beam" --max-active="$max_active"
say "decoded $coverage into $dir, ${SECONDS}s"
score "$dir"
