#!/usr/bin/env bash
# Aligns data with a GMM model, adapts the features to each speaker, and aligns again.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"

usage="Usage: align_fmllr.sh [options] <data-dir> <lang-dir> <model-dir> <alignment-dir>
Writes ali.*.gz and the transforms trans.*, and copies the model beside them.
  --beam X, --retry-beam X  The beams of the first try (10) and of the second (40)
  --boost-silence X         Favour silence by this factor (1.0)
  --fmllr-update-type T     full, diag, offset or none (full)
  --nj N, --cmd CMD         How many jobs, one per speaker at most, and what runs them"
nj=4
cmd=run.pl
scale_opts="--transition-scale=1.0 --acoustic-scale=0.1 --self-loop-scale=0.1"
beam=10.0
retry_beam=40.0
boost_silence=1.0
careful=false
fmllr_update_type=full
# shellcheck disable=SC2034  # Kaldi's way to save time; fresh graphs give the same alignments.
use_graphs=false
. parse_options.sh
(($# == 4)) || die "$usage"
data=$1 lang=$2 model_dir=$3 dir=$4 whole_speakers=true
. "$JEBENA_ROOT/steps/gmm_common.sh"

need_files "$lang/phones/silence.csl"
inherit_from "$model_dir" final.{mdl,alimdl,occs} tree
split_jobs
compile_graphs "$dir/final.mdl"
adapt_to_transcripts
align align_pass2 "$dir/final.mdl" "$beam"
rm "$dir"/fsts.*.gz
count_done align_pass2 gmm-align-compiled align
say "aligned $coverage into $dir, ${SECONDS}s"
