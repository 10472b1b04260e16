#!/usr/bin/env bash
# Counts the pronunciations that alignments chose, and the silences beside them.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"

usage="Usage: get_prons.sh [options] <data-dir> <lang-dir> <dir>
<dir> has ali.*.gz of that data, or else lat.*.gz; the model is final.mdl there or in its parent. Writes into it
prons.*.gz, and the counts that dict_dir_add_pronprobs.sh takes.
  --lmwt N    The language model's weight in the best path of a lattice (10)
  --cmd CMD   What runs the jobs"
cmd=run.pl
lmwt=10.0
. parse_options.sh
(($# == 3)) || die "$usage"
data=$1 lang=$2 dir=$3
. "$JEBENA_ROOT/steps/job_common.sh"

model=$dir/final.mdl
[[ -f $model ]] || model=$dir/../final.mdl
need_files "$model" "$dir/num_jobs" "$data/utt2spk" "$lang"/{words.txt,phones.txt}
[[ -f $lang/phones/word_boundary.int ]] || die "$lang must have position-dependent phones, which show where words end"
nj=$(<"$dir/num_jobs") utterances=$(wc -l <"$data/utt2spk")
rm -f "$dir"/{prons.*.gz,pron_counts{,_nowb}.txt,{sil,pron_bigram}_counts_nowb.txt}

if [[ -f $dir/ali.1.gz ]]; then
  need_files "$data/text" "$lang/oov.int"
  sym2int.pl --map-oov "$(<"$lang/oov.int")" -f 2- "$lang/words.txt" "$data/text" | sort >"$dir/prons.text"
  paths=(linear-to-nbest "$(from_gz "$dir/ali.JOB.gz")" "ark,s,cs:$dir/prons.text" '' '' ark:-)
else
  [[ -f $dir/lat.1.gz ]] || die "$dir has neither ali.1.gz nor lat.1.gz"
  paths=(lattice-1best --lm-scale="$lmwt" "$(from_gz "$dir/lat.JOB.gz")" ark:-)
fi
run_jobs nbest_to_prons "${paths[@]}" \| \
  lattice-align-words --output-error-lats=false "$lang/phones/word_boundary.int" "$model" ark:- ark:- \| \
  nbest-to-prons "$model" ark:- "| gzip -1 -n -c >$(q "$dir/prons.JOB.gz")"
rm -f "$dir/prons.text"
prons=$(joined "gunzip -c" "$dir" prons. .gz)
run_once count_prons.1 count-prons "$lang/words.txt" "$lang/phones.txt" "$prons |" "$dir"
nj=1 count_done count_prons count-prons "find the words of"
say "counted the pronunciations of $coverage into $dir, ${SECONDS}s"
