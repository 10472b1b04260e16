#!/usr/bin/env bash
# Transcribes each utterance of a data directory with a bundle, as jebena transcribe would, and scores the text.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../utils/common.sh"

usage="Usage: decode_bundle.sh [options] BUNDLE DATA DIR
Writes DIR/text_written, as the model wrote it; DIR/text, in lower case and without punctuation; and DIR/languages.
If DATA has transcripts, in that spoken form, it writes best_wer and best_cer in DIR/scoring_kaldi.
  --language CODE      For the lower case, such as tr
  --use-gpu WISH       true, false, optional or wait (false)
  --nj N, --cmd CMD    How many jobs (1), and what runs them"
nj=1
cmd=run.pl
use_gpu=false
language=
. parse_options.sh
(($# == 3)) || die "$usage"
bundle=$1 data=$2 dir=$3
. "$JEBENA_ROOT/steps/job_common.sh"
need_files "$bundle/MANIFEST" "$data/utt2spk"
[[ ! $dir -ef $data ]] || die "decoding into $data would replace its transcripts; name another folder"

rm -f "$dir"/{text,text_written,languages,log/decode.*.log,scoring_kaldi/best_{wer,cer}}
split_audio
# A job holds the model, and about as much again.
megabytes=$(($(du -smL "$bundle" | cut -f 1) * 3 / 2 + 300))
submit "${gpu_request[@]}" --mem ${megabytes}M JOB=1:"$nj" "$dir/log/decode.JOB.log" \
  transcribe-data --use-gpu="$use_gpu" --language="$language" "$bundle" "$dir/split/JOB" \
  "ark,t:$dir/split/JOB/heard_"{text_written,text,languages}
count_done decode transcribe-data decode
for name in text_written text languages; do
  job_files "$dir/split/" "/heard_$name"
  cat "${files[@]}" | replace "$dir/$name"
done
rm -r "$dir/split"
say "decoded $coverage into $dir/text, ${SECONDS}s"
score_text
