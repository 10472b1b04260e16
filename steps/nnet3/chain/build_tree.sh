#!/usr/bin/env bash
# Builds the tree of a chain model from GMM alignments, for a new topology and frame rate.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../../utils/common.sh"

usage="Usage: build_tree.sh [options] <leaves> <data-dir> <chain-lang-dir> <alignment-dir> <tree-dir>
Writes tree, a GMM final.mdl that carries the transition model, and the converted alignments ali.*.gz.
The data must be what was aligned, with the GMM's features. They are adapted if the alignments were.
  --frame-subsampling-factor N  Keep one frame in this many (1; chain models use 3)
  --context-opts OPTIONS        Such as '--context-width=2 --central-position=1'; the default is triphones
  --cmd CMD                     What runs the jobs"
cmd=run.pl
frame_subsampling_factor=1
cluster_thresh=-1.0
context_opts=
. parse_options.sh
(($# == 5)) || die "$usage"
leaves=$1 data=$2 lang=$3 ali_dir=$4 dir=$5
. "$JEBENA_ROOT/steps/gmm_common.sh"
need_count "<leaves>" "$leaves"

need_files "$lang"/{topo,phones/sets.int}
inherit_alignment_jobs "$ali_dir"
if [[ -f $ali_dir/trans.1 ]]; then inherit_transforms "$ali_dir"; fi
echo "$frame_subsampling_factor" >"$dir/frame_subsampling_factor"
convert=(convert-ali --frame-subsampling-factor="$frame_subsampling_factor" "$ali_dir/final.mdl")

# Statistics need alignments in the new topology. A monophone model numbers their transitions; its Gaussians are
# never used.
run_once init_mono gmm-init-mono --shared-phones="$lang/phones/sets.int" "$lang/topo" 1 "$dir/mono.mdl" "$dir/mono.tree"
run_jobs convert_mono "${convert[@]}" "$dir/mono.mdl" "$dir/mono.tree" "$alignments" "$(to_gz "$dir/ali.JOB.gz")"
build_tree "$dir/mono.mdl" "$(features) subsample-feats --n=$frame_subsampling_factor ark:- ark:- |" \
  "$(from_gz "$dir/ali.JOB.gz")" "$leaves"
run_jobs convert "${convert[@]}" "$dir/1.mdl" "$dir/tree" "$alignments" "$(to_gz "$dir/ali.JOB.gz")"
rm -f "$dir"/{mono.mdl,mono.tree,1.occs,split/ali.ark}
mv "$dir/1.mdl" "$dir/final.mdl"
say "$dir/tree has $(tree_size) pdfs, from $coverage, ${SECONDS}s"
