#!/usr/bin/env bash
# Writes the words of a decoding with their times, in NIST's CTM format.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"

cmd=run.pl
min_lmwt=5
max_lmwt=20
frame_shift=
use_segments=true
print_silence=false
confidence=false
model=
usage="Usage: get_ctm.sh [options] DATA GRAPH_OR_LANG DECODE_DIR
Writes DECODE_DIR/score_WEIGHT/NAME.ctm for each language model weight, where NAME is that of the data folder.
  --min-lmwt N, --max-lmwt N  the weights ($min_lmwt to $max_lmwt)
  --confidence true           take the words with the fewest expected errors, and add their confidences
  --frame-shift SECONDS       of the lattices (the features' times the model's frame_subsampling_factor)
  --use-segments false        count times from the start of each utterance, even if DATA has a segments file
  --print-silence true        write the silences too, as <eps>
  --model FILE                another model than final.mdl in the parent of DECODE_DIR
  --cmd CMD                   the job runner ($cmd)"
. parse_options.sh
(($# == 3)) || die "$usage"
data=$1 lang=$2 dir=$3
. "$JEBENA_ROOT/steps/job_common.sh"
model=${model:-$(dirname "$dir")/final.mdl}
need_files "$data" "$model" "$lang/words.txt" "$dir/num_jobs"
[[ -f $lang/phones/word_boundary.int ]] ||
  die "$lang/phones/word_boundary.int is missing; word times need a lang folder with position-dependent phones"

if [[ -z $frame_shift ]]; then
  frame_shift=0.01 subsampling=1
  [[ ! -f $data/frame_shift ]] || frame_shift=$(<"$data/frame_shift")
  factor_file=$(dirname "$model")/frame_subsampling_factor
  [[ ! -f $factor_file ]] || subsampling=$(<"$factor_file")
  frame_shift=$(awk -v a="$frame_shift" -v b="$subsampling" 'BEGIN { print a * b }')
fi
nj=$(<"$dir/num_jobs")
job_files "$dir/lat." .gz
need_files "${files[@]}"
lattices="ark:gunzip -c"
for archive in "${files[@]}"; do lattices+=" $(q "$archive")"; done

# Word pieces, which have the mark U+FFED, are joined first.
symbols=$lang/words.txt
if grep -q $'^\xef\xbf\xad' "$symbols"; then
  symbols=$dir/scoring/words.txt joined=$dir/scoring/lat.gz
  submit "$dir/scoring/log/join_pieces.log" lattice-join-pieces --inv-acoustic-scale=$(((min_lmwt + max_lmwt) / 2)) \
    "$lang/words.txt" "$lattices |" "$(to_gz "$joined")" "$symbols"
  lattices="ark:gunzip -c $(q "$joined")"
fi

align=(lattice-align-words "$lang/phones/word_boundary.int" "$model")
format=(--frame-shift="$frame_shift" --print-silence="$print_silence")
if $confidence; then
  # Paths outside this beam have next to no probability, and aligning them would take most of the time.
  pipeline=(lattice-prune --inv-acoustic-scale=LMWT --beam=8 "$lattices |" ark:- \| "${align[@]}" ark:- ark:- \|
    lattice-to-ctm-conf --inv-acoustic-scale=LMWT "${format[@]}" ark:- -)
else
  pipeline=(lattice-1best --lm-scale=LMWT "$lattices |" ark:- \| "${align[@]}" ark:- ark:- \|
    nbest-to-ctm "${format[@]}" ark:- -)
fi
submit LMWT="$min_lmwt:$max_lmwt" "$dir/scoring/log/get_ctm.LMWT.log" "${pipeline[@]}" \| \
  int2sym.pl -f 5 "$symbols" '>' "$dir/scoring/utterances.LMWT.ctm"

# From utterances to the files and channels that they were cut from.
place_in_recordings() {
  local channels=$data/reco2file_and_channel
  [[ -f $channels ]] || channels=/dev/null
  awk 'FILENAME == ARGV[1] { file[$1] = $2; channel[$1] = $3; next }
    FILENAME == ARGV[2] { recording[$1] = $2; start[$1] = $3; next }
    !($1 in start) { print "get_ctm.sh: error: " ARGV[2] " has no utterance " $1 >"/dev/stderr"; exit 1 }
    { $3 = sprintf("%.3f", $3 + start[$1]); $1 = recording[$1] }
    $1 in file { $2 = channel[$1]; $1 = file[$1] }
    { print }' "$channels" "$data/segments" "$1" | sort -s -k1,2 -k3,3n
}

name=$(basename "$(absolute "$data")")
for weight in $(seq "$min_lmwt" "$max_lmwt"); do
  ctm=$dir/scoring/utterances.$weight.ctm
  if $use_segments && [[ -f $data/segments ]]; then
    place_in_recordings "$ctm" >"$ctm.new"
    mv "$ctm.new" "$ctm"
  fi
  mkdir -p "$dir/score_$weight"
  mv "$ctm" "$dir/score_$weight/$name.ctm"
done
say "wrote $dir/score_{$min_lmwt..$max_lmwt}/$name.ctm"
