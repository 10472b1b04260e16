#!/usr/bin/env bash
# Aligns data with a GMM model, and keeps the other likely pronunciations and silences in lattices.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"

usage="Usage: align_lats.sh [options] <data-dir> <lang-dir> <model-dir> <lattice-dir>
Writes lat.*.gz, the numerators of chain training, and their best paths ali.*.gz; copies the model beside them.
  --beam X            Of the search and of the lattices (20)
  --boost-silence X   Favour silence by this factor (1.0)
  --nj N, --cmd CMD   How many jobs, and what runs them"
nj=4
cmd=run.pl
scale_opts="--transition-scale=1.0 --self-loop-scale=0.1"
acoustic_scale=0.1
beam=20.0
boost_silence=1.0
# shellcheck disable=SC2034  # The best paths cost nothing, so they are always written.
generate_ali_from_lats=true
. parse_options.sh
(($# == 4)) || die "$usage"
data=$1 lang=$2 model_dir=$3 dir=$4
. "$JEBENA_ROOT/steps/gmm_common.sh"

inherit_from "$model_dir" final.{mdl,alimdl,occs} tree
split_jobs
# shellcheck disable=SC2086  # Several options.
compile_graphs "$dir/final.mdl" $scale_opts
align_to_lattices "$(unadapted_model "$dir")" "$beam"
