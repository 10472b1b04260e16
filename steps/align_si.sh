#!/usr/bin/env bash
# Aligns data with a GMM model.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"

usage="Usage: align_si.sh [options] <data-dir> <lang-dir> <model-dir> <alignment-dir>
Writes ali.*.gz, and copies the model beside them. Of a speaker-adapted model, it uses final.alimdl.
  --beam X, --retry-beam X  The beams of the first try (10) and of the second (40)
  --boost-silence X         Favour silence by this factor (1.0)
  --nj N, --cmd CMD         How many jobs, and what runs them"
nj=4
cmd=run.pl
scale_opts="--transition-scale=1.0 --acoustic-scale=0.1 --self-loop-scale=0.1"
beam=10.0
retry_beam=40.0
boost_silence=1.0
careful=false
# shellcheck disable=SC2034  # Kaldi's way to save time; fresh graphs give the same alignments.
use_graphs=false
. parse_options.sh
(($# == 4)) || die "$usage"
data=$1 lang=$2 model_dir=$3 dir=$4
. "$JEBENA_ROOT/steps/gmm_common.sh"

inherit_from "$model_dir" final.{mdl,alimdl,occs} tree
split_jobs
compile_graphs "$dir/final.mdl"
align align "$(unadapted_model "$dir")" "$beam"
rm "$dir"/fsts.*.gz
count_done align gmm-align-compiled align
say "aligned $coverage into $dir, ${SECONDS}s"
