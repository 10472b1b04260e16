# The body of lmrescore.sh and lmrescore_const_arpa.sh, which set $program and $model and then source it.
# shellcheck shell=bash disable=SC2154

cmd=run.pl
skip_scoring=false
scoring_opts=
usage="Usage: ${0##*/} [options] OLD_LANG NEW_LANG DATA OLD_DECODE NEW_DECODE
Takes the costs of OLD_LANG/G.fst out of the lattices of OLD_DECODE, puts in those of NEW_LANG/$model, and scores.
  --skip-scoring true  do not run score.sh, which takes --scoring-opts
  --cmd CMD            the job runner ($cmd)"
. parse_options.sh
(($# == 5)) || die "$usage"
old_lang=$1 new_lang=$2 data=$3 old_dir=$4 dir=$5
. "$JEBENA_ROOT/steps/job_common.sh"

need_files "$old_lang"/{G.fst,words.txt} "$new_lang"/{"$model",words.txt} "$old_dir/num_jobs"
cmp -s "$old_lang/words.txt" "$new_lang/words.txt" ||
  die "$old_lang and $new_lang number their words differently; make both from one lang folder"
[[ ! $old_dir -ef $dir ]] || die "the new lattices need a folder of their own"
nj=$(<"$old_dir/num_jobs")
job_files "$old_dir/lat." .gz
need_files "${files[@]}"
mkdir -p "$dir/log"
rm -f "$dir"/{lat.*.gz,wer_*,log/rescore.*.log}
echo "$nj" >"$dir/num_jobs"

run_jobs rescore lattice-lmrescore --lm-scale=-1 "ark:gunzip -c $(q "$old_dir/lat.JOB.gz") |" "$old_lang/G.fst" ark:- \| \
  "$program" --lm-scale=1 ark:- "$new_lang/$model" "$(to_gz "$dir/lat.JOB.gz")"
job_files "$dir/log/rescore." .log
lost=$(sed -n 's/^LOG .* Done .* failed for //p' "${files[@]}" | awk '{ sum += $1 } END { print sum + 0 }')
((lost == 0)) || say "warning: $lost lattices have no path that both models allow; see $dir/log/rescore.*.log"
say "rescored $old_dir into $dir, ${SECONDS}s"
if ! $skip_scoring; then
  # shellcheck disable=SC2086  # Several options.
  score.sh --cmd "$cmd" $scoring_opts "$data" "$new_lang" "$dir"
fi
