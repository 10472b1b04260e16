#!/usr/bin/env bash
# Decodes each utterance with a grammar that expects its transcript, and keeps the parts in which the two agree.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../utils/common.sh"

usage="Usage: clean_and_segment_data.sh [options] <data-dir> <lang-dir> <model-dir> <work-dir> <cleaned-data-dir>
The model is a GMM. The cleaned data has segments and left_out.tsv, and no features yet.
  --beam X            Of the search (15)
  --nj N, --cmd CMD   How many jobs, one per speaker at most, and what runs them"
nj=4
cmd=run.pl
beam=15.0
. parse_options.sh
(($# == 5)) || die "$usage"
# shellcheck disable=SC2034
data=$1 lang=$2 model_dir=$3 dir=$4 cleaned=$5 whole_speakers=true fmllr_update_type=full
. "$JEBENA_ROOT/steps/gmm_common.sh"

need_files "$lang"/{L_disambig.fst,oov.txt,phones/{word_boundary.int,silence.csl}}
inherit_from "$model_dir" final.{mdl,alimdl} tree
split_jobs
prepare_transcripts
run_jobs compile_graphs make-biased-grammars --disambig-symbol="$(awk '$1 == "#0" { print $2 }' "$lang/words.txt")" \
  "ark:$dir/split/JOB/text.int" ark:- \| compile-train-graphs-fsts --transition-scale=1.0 --self-loop-scale=0.1 \
  --read-disambig-syms="$lang/phones/disambig.int" "$dir/tree" "$dir/final.mdl" "$lang/L_disambig.fst" ark:- \
  "$(to_gz "$dir/fsts.JOB.gz")"

# decode NAME MODEL
decode() {
  run_jobs "$1" gmm-latgen-faster --acoustic-scale=0.1 --beam="$beam" --lattice-beam=1 --allow-partial=true "$2" \
    "$(from_gz "$dir/fsts.JOB.gz")" "$(features)" "$(to_gz "$dir/lat.JOB.gz")" ark:/dev/null "$(to_gz "$dir/ali.JOB.gz")"
  count_done "$1" gmm-latgen-faster decode
}
first=$(unadapted_model "$dir")
decode decode "$first"
if [[ -f $dir/final.alimdl ]]; then
  estimate_fmllr fmllr "$dir/final.mdl" "$(aligned_speech "$first" 0.0 "$(from_gz "$dir/ali.JOB.gz")")" "$dir/trans.JOB" "$first"
  decode decode_adapted "$dir/final.mdl"
fi

frame_shift=0.01
[[ ! -f $data/frame_shift ]] || frame_shift=$(<"$data/frame_shift")
run_once get_ctm lattice-1best --acoustic-scale=0.1 "ark:$(joined "gunzip -c" "$dir" lat. .gz) |" ark:- \| \
  lattice-align-words "$lang/phones/word_boundary.int" "$dir/final.mdl" ark:- ark:- \| \
  nbest-to-ctm --frame-shift="$frame_shift" ark:- - \| int2sym.pl -f 5 "$lang/words.txt" '>' "$dir/ctm"
rm "$dir"/{fsts,lat,ali}.*.gz
kept=$(clean-data-dir --print-args=false --oov="$(<"$lang/oov.txt")" "$data" "$dir/ctm" "$cleaned")
say "$kept, ${SECONDS}s"
