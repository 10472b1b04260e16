#!/usr/bin/env bash
# Decodes data with a letter-based model, and scores the text.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../utils/common.sh"

usage="Usage: decode.sh [options] MODEL DATA DIR
Writes DIR/text, and if DATA has transcripts, best_wer and best_cer in DIR/scoring_kaldi. Without --lm and --lexicon,
decoding is greedy.
  --weights-from DIR     Take the weights that tune.sh chose there"
weights_from=
search_names=()
. "$JEBENA_ROOT/steps/letters/search_common.sh"
if [[ -n $weights_from ]]; then
  need_files "$weights_from/weights.conf"
  [[ -n $lm$lexicon ]] || die "--weights-from needs the --lm or --lexicon that the weights were tuned with"
  search_options+=("--config=$weights_from/weights.conf")
fi
[[ ! $dir -ef $data ]] || die "decoding into $data would replace its transcripts; name another folder"

rm -f "$dir"/{text,text.*,log/decode.*.log,scoring_kaldi/best_{wer,cer}}
split_audio
run_jobs decode letter-decode "${search_options[@]}" "$model" \
  "ark:letter-compute --use-gpu=$use_gpu $(q "$model") $(q "$dir/split/JOB") ark:- |" "ark,t:$dir/text.JOB"
count_done decode letter-decode decode
show_warnings "${files[@]}"
job_files "$dir/text." ''
cat "${files[@]}" | replace "$dir/text"
rm -r "${files[@]}" "$dir/split"
say "decoded $coverage into $dir/text, ${SECONDS}s"
score_text
