#!/usr/bin/env bash
# Scores the lattices of a decoding at a range of language model weights and word penalties.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"

cmd=run.pl
min_lmwt=7
max_lmwt=17
word_ins_penalty=0.0,0.5,1.0
cer=false
smooth=false
decode_mbr=false
tuned_on=
usage="Usage: score.sh [options] DATA GRAPH_OR_LANG DECODE_DIR
Writes DECODE_DIR/wer_WEIGHT_PENALTY, and best_wer, default_wer and best.txt in DECODE_DIR/scoring_kaldi.
  --cmd CMD                the job runner ($cmd)
  --min-lmwt N             the lowest language model weight ($min_lmwt)
  --max-lmwt N             the highest ($max_lmwt)
  --word-ins-penalty LIST  costs per word ($word_ins_penalty)
  --cer true               also write best_cer: the character errors at the setting of best_wer
  --decode-mbr true        take the words with the fewest expected errors, not the best path; slow for many settings
  --smooth true            let neighbouring settings count in the choice, for a small held-out set
  --tuned-on DECODE_DIR    score once, at the weight and penalty that did best in that decoding of other data"
. parse_options.sh
(($# == 3)) || die "$usage"
data=$1 graph=$2 dir=$3
need_files "$data/text" "$graph/words.txt" "$dir/lat.1.gz"

# Without a count of the jobs, every archive of lattices is read.
lattices=("$dir"/lat.*.gz)
if [[ -f $dir/num_jobs ]]; then
  lattices=()
  for job in $(seq "$(<"$dir/num_jobs")"); do lattices+=("$dir/lat.$job.gz"); done
fi
unzip="gunzip -c"
for archive in "${lattices[@]}"; do unzip+=" $(q "$archive")"; done

choice=(--smooth="$smooth")
if [[ -n $tuned_on ]]; then
  [[ ! $tuned_on -ef $dir ]] || die "--tuned-on must name another decoding than $dir"
  need_files "$tuned_on/scoring_kaldi/best_wer"
  [[ $(<"$tuned_on/scoring_kaldi/best_wer") =~ wer_([0-9]+)_([^_/]+)$ ]] || die "$tuned_on/scoring_kaldi/best_wer names no weight"
  min_lmwt=${BASH_REMATCH[1]} max_lmwt=${BASH_REMATCH[1]} word_ins_penalty=${BASH_REMATCH[2]} choice=(--default-too=false)
fi

rm -f "$dir"/wer_* "$dir"/scoring_kaldi/{best_wer,best_cer,default_wer,best.txt,tuned_on}
submit "$dir/scoring_kaldi/log/score.log" score-lattices "${choice[@]}" --decode-mbr="$decode_mbr" \
  --min-lmwt="$min_lmwt" --max-lmwt="$max_lmwt" --word-ins-penalty="$word_ins_penalty" \
  "$graph/words.txt" "ark:$data/text" "ark:$unzip |" "$dir"
if [[ -n $tuned_on ]]; then echo "$tuned_on" >"$dir/scoring_kaldi/tuned_on"; fi
grep '^WARNING' "$dir/scoring_kaldi/log/score.log" >&2 || true
if $cer; then
  letter-score --print-args=false "ark:$data/text" "ark:$dir/scoring_kaldi/best.txt" | grep '^%CER' |
    tee "$dir/scoring_kaldi/best_cer"
fi
cat "$dir/scoring_kaldi/best_wer"
