# The work of make_mfcc.sh and make_fbank.sh, which set $kind and source this file.
# shellcheck shell=bash disable=SC2154

usage="Usage: make_$kind.sh [options] <data-dir> [<log-dir> [<feature-dir>]]
Writes feats.scp, utt2num_frames and utt2dur. The folders default to <data-dir>/log and <data-dir>/data.
  --$kind-config FILE   Options of compute-$kind-feats (default: conf/$kind.conf, if there is one)
  --skip-bad true      Drop utterances whose audio cannot be used, and list them in <data-dir>/skipped.tsv
  --compress false     Store floats instead of about a byte a value
  --nj N, --cmd CMD    How many jobs, and what runs them"
nj=4
# shellcheck disable=SC2034  # For submit.
cmd=run.pl
compress=true
skip_bad=false
# shellcheck disable=SC2034  # The lengths cost nothing, so they are always written.
write_utt2num_frames=true write_utt2dur=true
settings=${kind}_config
declare "$settings="
if [[ -f conf/$kind.conf ]]; then declare "$settings=conf/$kind.conf"; fi
. parse_options.sh
(($# >= 1 && $# <= 3)) || die "$usage"
data=$1
log_dir=${2:-$data/log}
feature_dir=$(absolute "${3:-$data/data}")
name=$(basename "$(absolute "$data")")

need_files "$data/wav.scp" ${!settings:+"${!settings}"}
options=(${!settings:+"--config=${!settings}"})
parts=$log_dir/split_${kind}_$name
if [[ -f $data/segments ]]; then options+=("--segments=$parts/JOB/segments"); fi
list=$data/wav.scp
if [[ -f $data/segments ]]; then list=$data/segments; fi
utterances=$(copy-text --print-args=false - <"$list" | awk 'NF && !seen[$1]++ { count++ } END { print count + 0 }')
if ((nj > utterances && utterances > 0)); then nj=$utterances; fi
split_data.sh --audio-only "$data" "$nj" "$parts"
mkdir -p "$feature_dir"

# The archives are about to be replaced, so nothing may go on pointing into them.
rm -f "$data"/{feats.scp,cmvn.scp,utt2num_frames,feature_settings}
log=$log_dir/make_${kind}_$name
submit JOB=1:"$nj" "$log.JOB.log" "compute-$kind-feats" "${options[@]}" --compress="$compress" \
  --write-skipped="$parts/JOB/skipped.tsv" --write-num-frames="ark,t:$parts/JOB/utt2num_frames" \
  --write-utt2dur="ark,t:$parts/JOB/utt2dur" "scp:$parts/JOB/wav.scp" \
  "ark,scp:$feature_dir/raw_${kind}_$name.JOB.ark,$parts/JOB/feats.scp"

# joined PREFIX SUFFIX: the jobs' files, in order.
joined() {
  local job
  for ((job = 1; job <= nj; job++)); do cat "$1$job$2"; done
}

skipped=$(joined "$parts/" /skipped.tsv)
if [[ -n $skipped ]] && ! $skip_bad; then
  die "$(wc -l <<<"$skipped") utterances of $data cannot be used; mend them, or give --skip-bad true:
$skipped"
fi
joined "$parts/" /feats.scp >"$parts/feats.scp"
[[ -s $parts/feats.scp ]] || die "no utterance of $data can be used:
$skipped"

done_count=$(wc -l <"$parts/feats.scp")
if [[ -n $skipped ]]; then
  printf '%s\n' "$skipped" >"$data/skipped.tsv"
  say "skipped $(wc -l <<<"$skipped") utterances; $data/skipped.tsv has the causes"
fi
for file in utt2num_frames utt2dur; do joined "$parts/" "/$file" | sed 's/ $//' >"$data/$file"; done
# Dither and the seed change the numbers, but not what a model can make of them.
sed -n "s/^LOG .* Feature settings: /--kind=$kind /p" "$log.1.log" | tr ' ' '\n' | grep -Ev '^--(dither|srand)=' \
  >"$data/feature_settings"
mv "$parts/feats.scp" "$data/feats.scp"
# This also sorts the other files and supplies utt2spk and spk2utt, for the scripts that read them directly.
summary=$(fix_data_dir.sh "$data")
[[ $summary != *.backup* ]] || echo "$summary"
rm -r "$parts"

say "$done_count utterances of $data, $(awk '{ s += $2 } END { printf "%.1f", s / 60 }' "$data/utt2dur") minutes"
joined "$log." .log | sed -n 's/^[A-Z]* ([^)]*) \(Audio .*: [0-9]*\)$/\1/p' |
  awk -F ': ' '{ count[$1] += $2 } END { for (what in count) print "  " what ": " count[what] }' | sort
