#!/usr/bin/env bash
# Adapts the features to each speaker, and keeps the likely pronunciations and silences of each utterance in a lattice.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"

usage="Usage: align_fmllr_lats.sh [options] <data-dir> <lang-dir> <model-dir> <lattice-dir>
Writes lat.*.gz, the numerators of chain training, their best paths ali.*.gz and the transforms trans.*; copies the
model beside them.
  --beam X, --retry-beam X  Of the alignment that the transforms come from (10, 40)
  --final-beam X            Of the second search and of the lattices (20)
  --max-active N            The most states per frame in that search (7000)
  --boost-silence X         Favour silence by this factor (1.0)
  --fmllr-update-type T     full, diag, offset or none (full)
  --nj N, --cmd CMD         How many jobs, one per speaker at most, and what runs them"
nj=4
cmd=run.pl
scale_opts="--transition-scale=1.0 --self-loop-scale=0.1"
acoustic_scale=0.1
beam=10.0
retry_beam=40.0
final_beam=20.0
max_active=7000
boost_silence=1.0
fmllr_update_type=full
# shellcheck disable=SC2034  # The best paths cost nothing, so they are always written.
generate_ali_from_lats=true
. parse_options.sh
(($# == 4)) || die "$usage"
data=$1 lang=$2 model_dir=$3 dir=$4 whole_speakers=true careful=false
. "$JEBENA_ROOT/steps/gmm_common.sh"

need_files "$lang/phones/silence.csl"
inherit_from "$model_dir" final.{mdl,alimdl,occs} tree
split_jobs
# shellcheck disable=SC2086  # Several options.
compile_graphs "$dir/final.mdl" $scale_opts
# The graphs have their transition costs already.
scale_opts="--transition-scale=0.0 --self-loop-scale=0.0 --acoustic-scale=$acoustic_scale"
adapt_to_transcripts
align_to_lattices "$dir/final.mdl" "$final_beam" --max-active="$max_active"
