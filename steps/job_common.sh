# What the steps share that divide a data folder among jobs. They source it after their options, and set $cmd,
# $nj, $data and $dir. Job j takes the utterances of $dir/split/j.
# shellcheck shell=bash disable=SC2154

# A step fails if it loses more of its utterances than this.
readonly most_lost_percent=20

# run_jobs NAME COMMAND...: runs it for each JOB, with the logs $dir/log/NAME.JOB.log.
run_jobs() { submit "${gpu_request[@]}" JOB=1:"$nj" "$dir/log/$1.JOB.log" "${@:2}"; }

# A step with --use-gpu has each of those jobs lease one, unless it says no.
gpu_request=()
case ${use_gpu:-no} in
  no | false) ;;
  yes | true | optional | wait) gpu_request=(--gpu 1) ;;
  *) die "--use-gpu takes true, false, optional or wait, not '$use_gpu'" ;;
esac

# run_once NAME COMMAND...: the same for work that is not divided.
run_once() { submit "$dir/log/$1.log" "${@:2}"; }

# from_gz FILE, to_gz FILE: the specifiers of a compressed archive, whose keys are sorted.
from_gz() { echo "ark,s,cs:gunzip -c $(q "$1") |"; }
to_gz() { echo "ark:| gzip -1 -n -c >$(q "$1")"; }

# job_files PREFIX SUFFIX: sets the array $files to PREFIX1SUFFIX, PREFIX2SUFFIX, ...
job_files() {
  local job
  files=()
  for ((job = 1; job <= nj; job++)); do files+=("$1$job$2"); done
}

# split_jobs: divides $data among at most $nj jobs. If $whole_speakers is true, no speaker is divided.
split_jobs() {
  local most
  need_files "$data"/{feats.scp,utt2spk}
  utterances=$(grep -c . "$data/feats.scp") || die "$data/feats.scp is empty"
  ((nj >= 1)) || die "--nj must be at least 1"
  most=$utterances
  if ${whole_speakers:-false}; then most=$(invert-speakers --print-args=false "$data/utt2spk" | wc -l); fi
  if ((nj > most)); then nj=$most; fi
  mkdir -p "$dir/log"
  rm -rf "$dir/split"
  split_data.sh --whole-speakers="${whole_speakers:-false}" "$data" "$nj" "$dir/split"
  # A run that resumes has just read this, and may be killed again.
  echo "$nj" | replace "$dir/num_jobs"
}

# share_out NAME KEYS: gives each job a file NAME, with the lines of $dir/split/NAME whose keys its file KEYS has.
share_out() {
  job_files "$dir/split/" "/$2"
  awk -v name="$1" 'FILENAME == ARGV[1] { lines[$1] = $0; next }
    FNR == 1 { close(out); out = FILENAME; sub("[^/]*$", name, out); printf "" >out }
    $1 in lines { print lines[$1] >out }' "$dir/split/$1" "${files[@]}"
}

# joined PROGRAM SOURCE PREFIX SUFFIX: a command that reads the files of all the jobs of another folder.
joined() {
  local job command=$1
  need_files "$2/num_jobs"
  for ((job = 1; job <= $(<"$2/num_jobs"); job++)); do
    need_files "$2/$3$job$4"
    command+=" $(q "$2/$3$job$4")"
  done
  echo "$command"
}

# count_done NAME PROGRAM VERB: sets $coverage to "948 of 950 utterances", from the logs of run_jobs NAME. Fails
# if too many are missing. The report reads the files num_aligned and diagnosis.
count_done() {
  local count
  job_files "$dir/log/$1." .log
  count=$(sed -En "s/^LOG \($2\[.* (Done|Accumulated stats for) ([0-9]+).*/\2/p" "${files[@]}" |
    awk '{ sum += $1 } END { print sum + 0 }')
  coverage="$count of $utterances utterances"
  rm -f "$dir/diagnosis"
  if [[ $3 == align ]]; then echo "$count $utterances" >"$dir/num_aligned"; fi
  ((100 * (utterances - count) > most_lost_percent * utterances)) || return 0
  if [[ $3 == @(align|fit*) ]]; then
    echo "Too few transcripts fit their audio: only $coverage do. Listen to a few rows; the transcripts may be" \
      "those of other clips, or cover more than the clips do." | tee "$dir/diagnosis" >&2
  fi
  die "could $3 only $coverage of $data; the warnings in $dir/log/$1.*.log give the causes"
}

# check_features MODEL_DIR: dies if $data's features were computed otherwise than those the model was trained on.
check_features() {
  [[ -f $1/feature_settings && -f $data/feature_settings ]] || return 0
  local changes
  changes=$(setting_changes <(tr '=' ' ' <"$1/feature_settings") <(tr '=' ' ' <"$data/feature_settings"))
  [[ -z $changes ]] || die "the features of $data are not those that $1 was trained on; compute them as it had them:
$changes"
}

# check_graph MODEL_DIR GRAPH_DIR: dies if the graph was made for another tree.
check_graph() {
  [[ -f $1/tree && -f $2/tree.cksum ]] || return 0
  [[ $(cksum <"$1/tree") == "$(<"$2/tree.cksum")" ]] ||
    die "$2 was made for another tree than $1/tree; run mkgraph.sh with $1"
}

# Like split_jobs, for data that has audio and no features.
split_audio() {
  utterances=$(grep -c . "$data/utt2spk") || die "$data/utt2spk is empty"
  ((nj >= 1)) || die "--nj must be at least 1"
  if ((nj > utterances)); then nj=$utterances; fi
  mkdir -p "$dir/log"
  rm -rf "$dir/split"
  split_data.sh "$data" "$nj" "$dir/split"
}

# show_warnings LOG...: each distinct one, and no more than a few.
show_warnings() { awk '/^WARNING/ && !seen[$0]++ && ++count <= 8' "$@" >&2; }

# score_text: the word and character error rates of $dir/text, if $data has transcripts.
score_text() {
  local kind
  [[ -f $data/text ]] || return 0
  mkdir -p "$dir/scoring_kaldi"
  run_once score letter-score "ark:$data/text" "ark:$dir/text" "$dir/scoring_kaldi/rates"
  show_warnings "$dir/log/score.log"
  for kind in cer wer; do
    echo "$(grep -i "^%$kind" "$dir/scoring_kaldi/rates") $dir" | replace "$dir/scoring_kaldi/best_$kind"
    cat "$dir/scoring_kaldi/best_$kind"
  done
  rm "$dir/scoring_kaldi/rates"
}
