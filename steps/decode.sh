#!/usr/bin/env bash
# Decodes data with a GMM model, and scores the lattices.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"

usage="Usage: decode.sh [options] <graph-dir> <data-dir> <decode-dir>
Writes lat.*.gz. The model is final.mdl in the parent of <decode-dir>.
  --model FILE                 Another model; the feature settings are those of its folder
  --beam X, --lattice-beam X   Of the search (13) and of the lattices (6)
  --max-active N               The most states per frame (7000)
  --acwt X                     The acoustic scale of the search (0.083333)
  --skip-scoring true          Do not run score.sh, which takes --scoring-opts
  --nj N, --cmd CMD            How many jobs, and what runs them"
nj=4
cmd=run.pl
model=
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
model=${model:-$(dirname "$dir")/final.mdl}

need_files "$model" "$graph"/{HCLG.fst,words.txt}
check_features "$(dirname "$model")"
check_graph "$(dirname "$model")" "$graph"
rm -f "$dir"/{lat.*.gz,wer_*,log/decode.*.log}
split_jobs
run_jobs decode gmm-latgen-faster --max-active="$max_active" --beam="$beam" --lattice-beam="$lattice_beam" \
  --acoustic-scale="$acwt" --allow-partial=true --word-symbol-table="$graph/words.txt" "$model" "$graph/HCLG.fst" \
  "ark,s,cs:$(feature_pipe "$(dirname "$model")" "$dir/split/JOB")" "$(to_gz "$dir/lat.JOB.gz")"
count_done decode gmm-latgen-faster decode
say "decoded $coverage into $dir, ${SECONDS}s"
if ! $skip_scoring; then
  # shellcheck disable=SC2086  # Several options.
  score.sh --cmd "$cmd" $scoring_opts "$data" "$graph" "$dir"
fi
