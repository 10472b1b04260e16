#!/usr/bin/env bash
# Chooses the weights of a letter-based model's beam search on a dev set. The network runs once.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../utils/common.sh"

usage="Usage: tune.sh [options] MODEL DEV_DATA DIR
Writes DIR/weights.conf, for decode.sh --weights-from DIR, and DIR/trials. --lm-weight and --word-score are the first
trial, and settle ties.
  --min-lm-weight X, --max-lm-weight X    The range to search (0 to 4)
  --min-word-score X, --max-word-score X  The same (-6 to 10)
  --coarse-points N      How many values of each the first round tries (4)
  --refinements N        Further rounds, each around the best and twice as fine (3)"
search_names=({min,max}_lm_weight {min,max}_word_score coarse_points refinements)
. "$JEBENA_ROOT/steps/letters/search_common.sh"
[[ -n $lm$lexicon ]] || die "greedy decoding has no weights to tune; give --lm or --lexicon"
need_files "$data/text"

rm -f "$dir"/{weights.conf,trials,scores.*,log/compute.*.log}
split_audio
run_jobs compute letter-compute --use-gpu="$use_gpu" "$model" "$dir/split/JOB" "ark:$dir/scores.JOB.ark"
job_files "$dir/scores." .ark
scores='cat'
for archive in "${files[@]}"; do scores+=" $(q "$archive")"; done
run_once tune letter-tune "${search_options[@]}" "$model" "ark:$scores |" "ark:$data/text" "$dir/weights.conf" "$dir/trials"
rm -r "${files[@]}" "$dir/split"
show_warnings "$dir/log/tune.log"
say "best of $(wc -l <"$dir/trials") trials on $data, ${SECONDS}s: $(sed -n '1s/ \[[^]]*]//gp' "$dir/trials")"
